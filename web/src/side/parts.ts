import { type Child, control, el, mark, type Tone, toned } from "../dom";
import { qualified } from "../format";
import type { Link, ObjectRef } from "../wire";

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

export function section(title: string, ...body: Child[]): Child {
  return body.some(Boolean) && el("section", "section", el("h3", "", title), ...body);
}

export const muted = (text: string): HTMLElement => el("p", "muted", text);

/** Stands in for an answer that has not come. */
export const awaited = (error: string | undefined): Child =>
  error ? el("div", "section", note("bad", error), control({ do: "retry" }, "button", "Try again")) : muted("Loading…");

/** Text that may scroll, and so takes the focus. */
export function listing(className: string, ...children: Child[]): HTMLElement {
  const element = el("pre", className, ...children);
  element.tabIndex = 0;
  return element;
}

/** A command that a click types into the terminal. */
export function runnable(command: string): HTMLElement {
  const element = control({ run: command }, "runnable", el("code", "", command));
  element.title = "Run it in the terminal";
  return element;
}

export const objectLink = ({ kind, namespace, name }: ObjectRef): HTMLElement =>
  control({ kind, namespace, name }, "link", `${kind} ${qualified(namespace, name ?? "")}`);

export function linkTo({ key, object }: Link): HTMLElement {
  const text = `${object.kind} ${qualified(object.namespace, object.name ?? "")}`;
  return key ? control({ key }, "link", text) : el("span", "muted", `${text} (gone)`);
}

/** Leaves equal text alone, so that a selection survives. */
export function showIfChanged(host: HTMLElement, ...children: Child[]): void {
  const next = el("div", "", ...children);
  if (next.textContent !== host.textContent) host.replaceChildren(...next.childNodes);
}
