import { command } from "../api";
import { button, el, KeyedList, mark, toned } from "../dom";
import type { Fault } from "../wire";
import { Outcome } from "./outcome";

const title = ({ name, target }: Fault): string => `${name} on ${target}`;

/** The faults in force, each with its button to heal it. */
export class StandingList {
  private readonly list = el("ol", "fault-list");
  readonly outcome = new Outcome();
  readonly element = el("div", "", this.outcome.element, this.list);
  private readonly rows = new KeyedList<Fault>(
    this.list,
    (fault) => `${title(fault)} ${fault.since}`,
    (fault) => this.row(fault),
    () => {},
  );

  constructor(empty?: string) {
    if (empty) this.list.dataset.empty = empty;
    this.element.tabIndex = -1;
  }

  show(faults: Fault[]): void {
    const focused = this.list.contains(document.activeElement);
    this.rows.render(faults);
    if (focused && !this.list.contains(document.activeElement)) this.element.focus();
  }

  private row(fault: Fault): HTMLElement {
    const request = async () => void (await command("/api/heal", { name: fault.name, target: fault.target }));
    const heal = button("button", () => void this.outcome.run(heal, `Healing ${title(fault)}…`, request), "Heal");
    heal.ariaLabel = `Heal ${title(fault)}`;
    heal.title = `playground heal ${fault.name} ${fault.target}`;
    const summary = fault.summary?.replace(`${title(fault)}. `, "");
    return toned("bad", el("li", "", mark(), el("b", "", title(fault)), heal, el("span", "", summary)));
  }
}
