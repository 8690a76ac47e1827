import { type Child, el, mark, toned } from "../dom";
import { count } from "../format";
import { group } from "../model/cluster";
import { type FilterResult, filterResult } from "../model/verdicts";
import { isRecording } from "../setting";
import type { Event, NodeVerdict, Queue, Queues } from "../wire";
import { badge, fold, muted, objectLink, section } from "./parts";

const tones = { passed: "ok", refused: "bad", "not run": "skipped" } as const;
const QUEUED_SHOWN = 8;

function resultCell(result: FilterResult): HTMLElement {
  const cell = toned(tones[result], el("td", "", mark(), el("span", "offscreen", result)));
  cell.title = result;
  return cell;
}

function header(scope: "row" | "col", text: string): HTMLElement {
  const cell = el("th", "", el("span", "", ...text.split(/(?=[A-Z][a-z])/).flatMap((word) => [word, el("wbr")])));
  cell.scope = scope;
  return cell;
}

/** The table of plugins by nodes for one scheduling attempt. */
export function placementTable({ placement, message, outcome }: Event): Child[] {
  const nodes = placement?.nodes ?? [];
  if (!placement || nodes.length === 0) return [];
  const { filters = [], idle = [], node: chosen } = placement;
  const row = (name: string, cell: (verdict: NodeVerdict) => HTMLElement) => {
    const cells = nodes.map(cell);
    cells[nodes.findIndex(({ name }) => name === chosen)]?.classList.add("chosen");
    return el("tr", "", header("row", name), ...cells);
  };
  const part = (title: string, rows: HTMLElement[]) => {
    const head = header("row", title) as HTMLTableCellElement;
    head.colSpan = nodes.length + 1;
    return rows.length > 0 && el("tbody", "", el("tr", "part", head), ...rows);
  };
  // A plugin can rule nodes out before filtering, or from outside it.
  const refusers = nodes.flatMap(({ plugin }) => plugin ?? []);
  const filterRows = [...new Set([...filters, ...refusers])].map((filter) =>
    row(filter, (verdict) => resultCell(filterResult(filters, filter, verdict))),
  );
  const scorers = new Set(nodes.flatMap(({ scores = [] }) => scores.map(({ plugin }) => plugin)));
  const scoreRows = [...scorers].map((name) =>
    row(name, ({ scores }) => el("td", "", String(scores?.find(({ plugin }) => plugin === name)?.score ?? ""))),
  );
  if (scorers.size > 0)
    scoreRows.push(row("Total", ({ scores, total }) => el("td", "total", scores ? String(total ?? 0) : "")));

  const heads = nodes.map(({ name }) => header("col", name));
  heads[nodes.findIndex(({ name }) => name === chosen)]?.classList.add("chosen");
  const table = el(
    "table",
    "",
    el("thead", "", el("tr", "", el("td"), ...heads)),
    part("Filters, in order", filterRows),
    part("Scores, weighted", scoreRows),
  );
  const scroller = el("div", "verdicts", table);
  scroller.tabIndex = 0;

  const best = nodes.filter(
    ({ scores, total }) => scores && total === nodes.find(({ name }) => name === chosen)?.total,
  );
  const refused = group(
    nodes.filter(({ outcome }) => outcome !== "ok"),
    ({ reason }) => reason ?? "",
  );
  return [
    chosen && badge("ok", `${chosen} (chosen)${best.length > 1 ? `, among ${best.length} with the same score` : ""}`),
    outcome === "ok" && message && muted(message),
    scroller,
    ...[...refused].map(([why, all]) =>
      el("p", "rejection", badge("bad", all.map(({ name }) => name).join(", ")), el("span", "muted", why)),
    ),
    refused.size > 0 && muted("A dash means not run: filtering stops at a node's first refusal."),
    chosen && scorers.size === 0 && muted("A single node that fits is not scored."),
    idle.length > 0 && fold([`${count(idle.length, "filter")} had nothing to check`], muted(idle.join(", "))),
  ];
}

function queueRow(name: string, meaning: string, { count, pods = [] }: Queue): HTMLElement {
  return el(
    "div",
    "queue",
    el("div", "line", el("b", "", name), el("b", "queue-count", String(count))),
    muted(meaning),
    ...pods.slice(0, QUEUED_SHOWN).map(objectLink),
    count > QUEUED_SHOWN && muted(`and ${count - QUEUED_SHOWN} more`),
  );
}

export function queueSection(queues: Queues | undefined): Child {
  const title = `The scheduler's queues, ${isRecording ? "at the end" : "now"}`;
  if (!queues?.running) return section(title, muted("No scheduler is at work, so there are no queues."));
  return section(
    title,
    queueRow("Active", "Tried next, highest priority first.", queues.active),
    queueRow("Back-off", "May fit now, and wait a moment after a failed try.", queues.backoff),
    queueRow("Unschedulable", "Fit nowhere, and wait for the cluster to change.", queues.unschedulable),
  );
}
