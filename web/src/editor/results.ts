import { button, type Child, el, find, mark, type Tone, toned } from "../dom";
import type { Result } from "../wire";

const row = (tone: Tone, ...content: Child[]): HTMLElement =>
  toned(tone, el("div", "result", mark(), el("span", "", ...content)));

export function showMessage(tone: Tone, text: string): void {
  find("#results").replaceChildren(row(tone, text));
}

export function clearResults(): void {
  find("#results").replaceChildren();
}

/** Shows what kubectl would print, scrolled to the first problem. */
export function showResults(results: Result[], goToLine: (line: number) => void): void {
  const rows = results.flatMap(({ output, warnings = [], problems = [] }) => [
    ...warnings.map((warning) => row("retry", warning.startsWith("Warning") ? warning : `Warning: ${warning}`)),
    ...(output ? [row("ok", output)] : []),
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
