import { type Child, control, el } from "../dom";
import { count } from "../format";
import { badge } from "../side/parts";
import type { Poll, PollOption } from "../wire";
import { labTitle, plain } from "./school";

export const pollName = ({ step, title }: Poll): string => `${step}. ${plain(title)}`;

/** A bar that is filled to a share, from 0 to 1. */
export function bar(share: number): HTMLElement {
  const element = el("span", "share");
  element.style.setProperty("--share", String(share));
  return element;
}

/** Its button has the poll's ID in data-reveal. Without showsSpread, nothing tells which answer leads. */
export function pollParts(poll: Poll, showsSpread: boolean): Child[] {
  const options = poll.options ?? [];
  const answers = options.reduce((sum, option) => sum + option.count, 0);
  const option = ({ text, count, right }: PollOption, i: number) =>
    el(
      "li",
      right ? "right" : "",
      el("b", "", String.fromCharCode(65 + i)),
      el("span", "", plain(text), " ", right && badge("ok", "Right")),
      el("b", "", showsSpread && String(count)),
      showsSpread && bar(count / Math.max(answers, 1)),
    );
  const reveal = control({ reveal: poll.id }, "button", poll.revealed ? "Revealed" : "Reveal");
  Object.assign(reveal, { ariaDisabled: String(Boolean(poll.revealed)) });
  const about = el("p", "muted", `${labTitle(poll.lab)} · ${count(answers, "answer")}`);
  return [
    el("div", "line", el("div", "", el("h2", "", pollName(poll)), about), reveal),
    el("ol", "poll-options", ...options.map(option)),
  ];
}

export function onReveal(host: HTMLElement, reveal: (id: string) => unknown): void {
  host.addEventListener("click", ({ target }) => {
    const button = (target as Element).closest<HTMLElement>("[data-reveal][aria-disabled=false]");
    if (button) reveal(button.dataset.reveal ?? "");
  });
}
