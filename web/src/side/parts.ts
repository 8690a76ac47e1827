import { type Child, el, mark, type Tone, toned } from "../dom";

/** A list of labelled values. A row without a value is left out. */
export function facts(...rows: [label: string, value: Child][]): HTMLElement | undefined {
  const shown = rows.filter(([, value]) => value);
  if (shown.length === 0) return undefined;
  return el("dl", "facts", ...shown.flatMap(([label, value]) => [el("dt", "", label), el("dd", "", value)]));
}

export const code = (text: string | undefined): Child => text && el("code", "", text);

export const badge = (tone: Tone, text: string): HTMLElement => toned(tone, el("span", "badge", mark(), text));

export const note = (tone: Tone, text: string | undefined): Child => text && toned(tone, el("p", "note", text));

export const fold = (summary: Child[], ...body: Child[]): HTMLElement =>
  el("details", "", el("summary", "", ...summary), ...body);

/** Leaves equal text alone, so that a selection survives. */
export function showIfChanged(host: HTMLElement, ...children: Child[]): void {
  const next = el("div", "", ...children);
  if (next.textContent !== host.textContent) host.replaceChildren(...next.childNodes);
}
