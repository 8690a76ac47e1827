import { control, el, find, KeyedList, mark, patch, setText, toned } from "../dom";
import { group } from "../model/cluster";
import type { Component } from "../wire";
import type { Layout } from "./layout";

const isMember = ({ program }: Component): boolean => program === "etcd";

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
  member.type = "button";
  member.dataset.inspect = member.dataset.place = name;
  return member;
}

function updateMember(card: HTMLElement, component: Component): void {
  const { member } = component;
  showHealth(card, component.ready, componentState(component));
  const role = find(".leader", card);
  role.hidden = !member?.leader && !member?.learner;
  setText(role, member?.learner ? "learner" : "leader");
  // A restore can bump the revision so far that the term has no room.
  const term = member && member.revision < 1e6 && `term ${member.term}`;
  const raft = member && [term, member.revision && `rev ${member.revision}`].filter(Boolean).join(" · ");
  setText(find(".member-raft", card), raft ?? componentState(component));
}

/** One of the copies that a highly available control plane has of a program. */
function copyChip(copy: Component): HTMLElement {
  const state = copy.ready && copy.standby ? "standby" : componentState(copy);
  const tone = copy.ready ? (copy.standby ? "paused" : "ok") : "bad";
  const chip = control({ inspect: copy.name }, "copy", mark(), copy.node);
  chip.ariaLabel = chip.title = `${copy.name} on ${copy.node}: ${state}`;
  return toned(tone, chip);
}

/** The health of the control plane's processes. */
export class Components {
  private readonly host = find("#members");
  private readonly members = new KeyedList(this.host, ({ name }) => name, createMember, updateMember);
  private names = "";

  constructor(private readonly layout: Layout) {}

  render(components: readonly Component[], past: boolean): void {
    const members = components.filter(isMember);
    this.members.render(members);
    this.host.classList.toggle("many", members.length > 3);
    this.host.title = past ? "" : "As it is now, which can be ahead of the replay";
    const names = members.map(({ name }) => name).join();
    if (names !== this.names) this.layout.measure();
    this.names = names;

    for (const [program, copies] of group(components, ({ program }) => program)) {
      const card = program === "etcd" ? undefined : this.layout.place(program);
      const acting = copies.find(({ ready, standby }) => ready && !standby) ?? copies.find(({ standby }) => !standby);
      const shown = acting ?? copies[0];
      if (!card || !shown) continue;
      const working = shown.ready && !shown.standby;
      showHealth(card, working, shown.ready && !working ? "Waits for the Lease" : componentState(shown));
      find("[data-inspect]", card).dataset.inspect = shown.name;
      patch(find(".copies", card), ...(copies.length > 1 ? copies.map(copyChip) : []));
    }
  }
}
