import { el, mark, tagged, toned } from "../dom";
import { objectPath } from "../format";
import type { Family } from "../model/cluster";
import type { Object as ApiObject } from "../wire";
import { nameOf, Shelf } from "./shelf";

/** More ReplicaSets than this are a Deployment's history, of which the empty ones are left out. */
const CHILDREN_SHOWN = 2;

function workloadRow(object: ApiObject, className: string): HTMLElement {
  const { ready = 0, desired = 0 } = object.workload ?? {};
  const settled = ready === desired && !object.terminating;
  const word = object.kind === "Job" ? " done" : " ready";
  // Large numbers leave no room for the word.
  const text = object.terminating ? "deleting" : `${ready}/${desired}${desired < 10 ? word : ""}`;
  const tally = toned(settled ? (desired ? "ok" : "skipped") : "idle", el("span", "tally", mark(), text));
  const row = el("div", className, el("span", "item-kind clip", object.kind), tally, nameOf(object));
  return tagged(row, { object: objectPath(object) });
}

function familyRows({ parent, children }: Family): HTMLElement[] {
  const inUse = ({ workload }: ApiObject) => Boolean(workload?.desired || workload?.ready);
  const shown = children.length > CHILDREN_SHOWN ? children.filter(inUse) : children;
  return [workloadRow(parent, "row"), ...shown.map((child) => workloadRow(child, "row child"))];
}

export const workloadShelf = (): Shelf<Family> => new Shelf("#workloads", ({ parent }) => parent.key, familyRows);
