import { el, find, KeyedList, mark, setText, toned } from "../dom";
import type { Component, Status } from "../wire";
import type { Layout } from "./layout";

const isMember = ({ name }: Component): boolean => name.startsWith("etcd-");

export function componentState({ ready, state }: Component): string {
  return !ready && state === "Running" ? "Not ready" : state;
}

/** Fills a card's health badge. Only trouble is spelled out. */
export function showHealth(card: HTMLElement, healthy: boolean, state: string): void {
  card.classList.toggle("unhealthy", !healthy);
  const badge = find(".health", card);
  if (badge.title === state) return;
  badge.title = state;
  toned(healthy ? "ok" : "bad", badge).replaceChildren(mark(), el("span", "offscreen", state));
  const line = card.querySelector<HTMLElement>(".activity");
  if (line) line.dataset.trouble = state;
}

function createMember({ name }: Component): HTMLElement {
  const title = el("span", "member-name", name, el("span", "leader", "leader"), el("span", "health"));
  const member = el("button", "member", title, el("span", "member-raft"));
  member.title = "As it is now, which can be ahead of the replay";
  member.type = "button";
  member.dataset.inspect = name;
  return member;
}

function updateMember(card: HTMLElement, component: Component): void {
  const { member } = component;
  showHealth(card, component.ready, componentState(component));
  find(".leader", card).hidden = !member?.leader;
  setText(
    find(".member-raft", card),
    member ? `term ${member.term} · rev ${member.revision}` : componentState(component),
  );
}

/** The health of the control plane's processes. It is shown as it is now, never replayed. */
export class Components {
  private readonly members = new KeyedList(find("#members"), ({ name }) => name, createMember, updateMember);

  constructor(private readonly layout: Layout) {}

  render({ components = [] }: Status): void {
    this.members.render(components.filter(isMember));
    for (const component of components) {
      const card = this.layout.place(component.name);
      if (card) showHealth(card, component.ready, componentState(component));
    }
  }
}
