import type { NodeVerdict } from "../wire";

export type FilterResult = "passed" | "refused" | "not run";

/** What one filter made of a node. Filtering stops at the first that refuses. */
export function filterResult(filters: readonly string[], filter: string, verdict: NodeVerdict): FilterResult {
  if (verdict.outcome === "ok") return "passed";
  if (verdict.plugin === filter) return "refused";
  const stop = filters.indexOf(verdict.plugin ?? "");
  return !verdict.early && filters.indexOf(filter) < stop ? "passed" : "not run";
}
