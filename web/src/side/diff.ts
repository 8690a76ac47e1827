import { structuredPatch } from "diff";
import { type Child, el } from "../dom";
import type { Difference, PatchOp } from "../wire";
import { listing, muted } from "./parts";

const CONTEXT_LINES = 1;
const MAX_LINES = 2000;
/** Beyond so many changed lines, finding the least difference would stall the page. */
const MAX_EDITS = 2000;
/** A value up to this long reads better on one line. */
const SHORT_VALUE = 60;

const TAGS: Record<string, "ins" | "del" | "b"> = { "+": "ins", "-": "del", "@": "b" };

/** Each line starts with "+", "-", "@" or a space, which tells them apart without colour. */
function lines(all: string[]): HTMLElement[] {
  const shown = all.length > MAX_LINES ? [...all.slice(0, MAX_LINES), ` … ${all.length - MAX_LINES} more lines`] : all;
  return shown.map((line) => el(TAGS[line.charAt(0)] ?? "span", "", line));
}

const signed = (sign: string, text: string): string[] =>
  text
    ? text
        .trimEnd()
        .split("\n")
        .map((line) => sign + line)
    : [];

/** The keys that enclose a line of YAML, such as "spec › template". */
function pathTo(text: string[], line: number): string {
  const depth = (row = "") => row.search(/[^ -]/);
  const keys: string[] = [];
  for (let i = line - 1, limit = depth(text[line]); i >= 0 && limit > 0; i--) {
    if (depth(text[i]) >= limit) continue;
    limit = depth(text[i]);
    keys.unshift(text[i]?.slice(limit).split(":")[0] ?? "");
  }
  return keys.join(" › ");
}

const drawn = new WeakMap<Difference, string[]>();

export function difference(sides: Difference): Child[] {
  const { before, after, note } = sides;
  if (!drawn.has(sides)) {
    const hunks = structuredPatch("", "", before, after, "", "", {
      context: CONTEXT_LINES,
      maxEditLength: MAX_EDITS,
    })?.hunks;
    const rows = after.split("\n");
    drawn.set(
      sides,
      hunks?.flatMap((hunk) => [`@ ${pathTo(rows, hunk.newStart - 1) || "…"}`, ...hunk.lines]) ?? [
        ...signed("-", before),
        ...signed("+", after),
      ],
    );
  }
  const all = drawn.get(sides) ?? [];
  return [note && muted(note), all.length > 0 ? listing("diff", ...lines(all)) : !note && muted("It changes nothing.")];
}

function text(value: unknown): string {
  const compact = JSON.stringify(value) ?? "";
  return compact.length > SHORT_VALUE ? JSON.stringify(value, null, 1) : compact;
}

/** An admission plugin's change to the object that it was handed. */
export function patchDifference(ops: PatchOp[]): HTMLElement {
  const rows = ops.flatMap(({ op, path, was, value }) => {
    const sides = [...signed("- ", text(was)), ...signed("+ ", text(value))];
    return [el("b", "", `${op} ${path}`), ...lines(sides.length ? sides : ["  (values are withheld)"])];
  });
  return listing("diff patch", ...rows);
}
