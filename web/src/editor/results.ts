import { button, type Child, el, find, mark, type Tone, toned } from "../dom";
import type { FieldChange, Origin, Result } from "../wire";

const row = (tone: Tone, ...content: Child[]): HTMLElement =>
  toned(tone, el("div", "result", mark(), el("span", "", ...content)));

export function showMessage(tone: Tone, text: string): void {
  find("#results").replaceChildren(row(tone, text));
}

export function clearResults(): void {
  find("#results").replaceChildren();
}

const ORIGINS: [Origin, string][] = [
  ["text", "Changed by your text"],
  ["server", "Set by admission or the server"],
  ["default", "Filled in with defaults"],
];

function group(
  origin: Origin,
  title: string,
  differences: FieldChange[],
  goToLine: (line: number) => void,
): HTMLElement {
  const rows = differences.map(({ line, field, before, after }) => {
    const sign = before && after ? "~" : after ? "+" : "−";
    const value = before && after ? `${before} → ${after}` : (after ?? before);
    const name = button("link", () => goToLine(line), field);
    return el("li", "", el("b", "", sign), el("span", "", name, `: ${value}`));
  });
  const details = el("details", "differences", el("summary", "", `${title} (${rows.length})`), el("ol", "", ...rows));
  details.open = origin !== "default";
  details.dataset.origin = origin;
  return details;
}

/** Shows what kubectl would print, scrolled to the first problem. */
export function showResults(results: Result[], goToLine: (line: number) => void): void {
  const rows = results.flatMap(({ output, warnings = [], problems = [], differences = [] }) => [
    ...warnings.map((warning) => row("retry", warning.startsWith("Warning") ? warning : `Warning: ${warning}`)),
    ...(output ? [row("ok", output)] : []),
    ...ORIGINS.flatMap(([origin, title]) => {
      const own = differences.filter((difference) => difference.origin === origin);
      return own.length > 0 ? [group(origin, title, own, goToLine)] : [];
    }),
    ...problems.map(({ line, message }) =>
      row(
        "bad",
        button("link", () => goToLine(line), `Line ${line}`),
        " ",
        message,
      ),
    ),
  ]);
  if (rows.length === 0) rows.push(row("skipped", "The text holds no objects, so nothing was applied."));
  const host = find("#results");
  host.replaceChildren(...rows);
  host.scrollTop = rows.find((element) => element.dataset.tone === "bad")?.offsetTop ?? 0;
}
