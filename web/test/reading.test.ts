import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { lastPage, news, pageAfter, SITUATION } from "../src/lab/reading";
import type { LabPhase, LabState, LabStep, Verdict } from "../src/wire";

function state(id: string, begun: number, last: Partial<LabStep> = {}, phase: LabPhase = "active"): LabState {
  const steps = Array.from({ length: begun }, (_, i): LabStep => {
    return { title: "", kind: "do", ...(i < begun - 1 ? { passed: true } : last) };
  });
  const lab = { id, track: "", title: "", summary: "", minutes: 5, level: "", steps: 5, passed: 0 };
  return { phase, lab, steps, edition: 0 };
}

test("a new lab opens at its situation, and a resumed one at its step", () => {
  assert.equal(pageAfter(state("a", 0, {}, "preparing"), state("a", 1), SITUATION), SITUATION);
  assert.equal(pageAfter(state("a", 4), state("a", 0, {}, "preparing"), 3), SITUATION);
  assert.equal(pageAfter(state("a", 4), state("b", 3), 0), 2);
  assert.equal(pageAfter(undefined, state("a", 1, { passed: true }), SITUATION), 0);
});

test("the page follows a new step, unless the reader has gone back", () => {
  assert.equal(pageAfter(state("a", 2), state("a", 3), 1), 2);
  assert.equal(pageAfter(state("a", 2), state("a", 3), 0), 0);
  assert.equal(pageAfter(state("a", 5), state("a", 5, { passed: true }, "complete"), 4), 4);
});

test("the page always exists", () => {
  const any = fc
    .tuple(fc.constantFrom("a", "b"), fc.nat(5), fc.boolean(), fc.constantFrom<LabPhase>("active", "complete", "lost"))
    .map(([id, begun, passed, phase]) => state(id, begun, { passed }, phase));
  const exists = (before: LabState, after: LabState, at: number) => {
    const page = pageAfter(before, after, Math.min(at - 1, lastPage(before)));
    return page >= SITUATION && page <= lastPage(after);
  };
  fc.assert(fc.property(any, any, fc.nat(6), exists), { seed: 1 });
});

test("a check is announced when its state changes, and not when only its sight does", () => {
  const checked = (verdict: Omit<Verdict, "says">) =>
    state("a", 1, { checks: [{ says: "Two are ready", ...verdict }] });
  const before = checked({ state: "not-yet", sees: "0" });
  assert.equal(news(before, checked({ state: "not-yet", sees: "1" })), undefined);
  assert.equal(news(before, checked({ state: "unknown" })), "Could not be checked: Two are ready.");
});
