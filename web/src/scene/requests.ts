import { el, find, setText } from "../dom";
import { cores, memory } from "../format";
import type { Resources } from "../wire";

const kinds = [
  { field: "milliCPU", label: "CPU", unit: cores },
  { field: "bytes", label: "Mem", unit: memory },
] as const;

export const requestBars = (): HTMLElement =>
  el("div", "requests", ...kinds.map(({ field }) => el("div", `request ${field}`, el("span"))));

/** Shows what pods request of a node. That, and not what they use, is what the scheduler counts. */
export function showRequests(bars: HTMLElement, requested: Required<Resources>, allocatable: Resources): HTMLElement {
  for (const { field, label, unit } of kinds) {
    const bar = find(`.${field}`, bars);
    const [taken, all] = [requested[field], allocatable[field] ?? 0];
    const title = `${label}: pods request ${unit(taken)} of ${unit(all)}`;
    if (bar.title === title) continue;
    const percent = Math.round((100 * taken) / (all || 1));
    bar.title = title;
    bar.style.setProperty("--taken", `${Math.min(percent, 100)}%`);
    setText(find("span", bar), `${label} ${percent}%`);
  }
  return bars;
}
