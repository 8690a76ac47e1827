import { el } from "../dom";
import { svg } from "../svg";
import type { FaultSpan, Signals } from "../wire";
import { timeOfDay } from "./words";

/** In seconds. A fault that is in force ends with the window. */
export function extent(fault: FaultSpan, window: Signals): [start: number, end: number] {
  return [Date.parse(fault.start) / 1000, fault.end ? Date.parse(fault.end) / 1000 : window.to];
}

export const nameOf = ({ name, target }: FaultSpan): string => `${name} ${target}`.trim();

/**
 * The left edge of each label, given its marker and its width, oldest first. Labels are centred
 * where they can be and never overlap. The oldest give way, and get no place once there is none.
 */
export function arrange(labels: readonly { at: number; width: number }[], room: number): (number | undefined)[] {
  const GAP = 4;
  let used = -GAP;
  const lastLeftOut = labels.findLastIndex(({ width }) => {
    used += width + GAP;
    return used > room;
  });
  const lefts = labels.map((): number | undefined => undefined);
  const shown = [...labels.entries()].slice(lastLeftOut + 1);
  let edge = 0;
  for (const [i, { at, width }] of shown) {
    lefts[i] = Math.max(edge, at - width / 2);
    edge = lefts[i] + width + GAP;
  }
  edge = room;
  for (const [i, { width }] of shown.toReversed()) {
    lefts[i] = Math.min(lefts[i] ?? 0, edge - width);
    edge = lefts[i] - GAP;
  }
  return lefts;
}

/** Names the faults above the charts, each with a line to its marker. */
export class Flags {
  private readonly list = el("ol");
  private readonly lines = svg("svg", { "aria-hidden": "true" });
  readonly element = el("div", "signal-faults", this.lines, this.list);
  private window: Signals | undefined;

  constructor() {
    this.list.ariaLabel = "Faults in this window";
    new ResizeObserver(() => this.window && this.show(this.window)).observe(this.element);
  }

  show(window: Signals): void {
    this.window = window;
    const faults = window.faults ?? [];
    const flags = faults.map((fault) => {
      const [start, end] = extent(fault, window);
      const ending = !fault.end ? "and in force" : end > start ? `until ${timeOfDay(end)}` : "once";
      const when = ` at ${timeOfDay(start)}, ${ending}`;
      return Object.assign(el("li", "clip", nameOf(fault), el("span", "offscreen", when)), {
        title: nameOf(fault) + when,
      });
    });
    this.list.replaceChildren(...flags);
    const { clientWidth: room, clientHeight: bottom } = this.element;
    const labels = faults.map((fault, i) => {
      const share = (extent(fault, window)[0] - window.from) / (window.to - window.from);
      return { at: room * Math.min(Math.max(share, 0), 1), width: flags[i]?.offsetWidth ?? 0 };
    });
    const top = flags[0] ? flags[0].offsetTop + flags[0].offsetHeight : 0;
    const lines = arrange(labels, room).flatMap((left, i) => {
      const [flag, label] = [flags[i], labels[i]];
      if (!flag || !label) return [];
      if (left === undefined) {
        flag.className = "offscreen";
        return [];
      }
      flag.style.left = `${left}px`;
      const from = Math.min(Math.max(label.at, left + label.width / 4), left + (label.width * 3) / 4);
      return [svg("line", { x1: from, y1: top, x2: label.at, y2: bottom })];
    });
    this.lines.replaceChildren(...lines);
  }
}
