import assert from "node:assert/strict";
import { test } from "node:test";
import { asBefore, recipients, sorted } from "../src/desk/roster";
import { stopwatch } from "../src/format";
import type { Learner } from "../src/wire";

function learner(name: string, more: Partial<Learner> = {}): Learner {
  return { seat: name, name, link: "", phase: "ready", labPhase: "active", activity: {}, ...more };
}

const at = (minute: number) => `2026-01-01T10:0${minute}:00Z`;
const all = [
  learner("seat 10", { lab: "a", step: 2, since: at(1), labPhase: "complete", hand: at(5) }),
  learner("seat 9", { lab: "a", step: 2, since: at(3) }),
  learner("seat 2", { labPhase: "free", hand: at(6) }),
  learner("seat 3", { lab: "a", step: 1, since: at(2) }),
];
const numbers = (learners: Learner[]) => learners.map(({ name }) => name.slice(5)).join();

test("each order of the grid", () => {
  assert.equal(numbers(sorted(all, "name")), "2,3,9,10");
  assert.equal(numbers(sorted(all, "step")), "2,3,9,10");
  assert.equal(numbers(sorted(all, "time")), "3,9,2,10", "one who has finished is not stuck");
  assert.equal(numbers(sorted(all, "hand")), "10,2,3,9");
});

test("a grid in use keeps its order, and adds newcomers last", () => {
  assert.equal(numbers(asBefore(sorted([learner("seat 1"), ...all.slice(1)], "name"), all)), "9,2,3,1");
});

test("an order is for everyone only if it may be", () => {
  assert.equal(recipients([], 4, false).seats, undefined);
  assert.equal(recipients(all, 4, false).seats, undefined);
  assert.equal(recipients(all, 5, false).seats?.length, 4);
  assert.equal(recipients(all, 4, true).seats?.length, 4);
});

test("a stopwatch", () => {
  assert.deepEqual([-5, 7900, 754_000, 3_847_000].map(stopwatch), ["0:00", "0:07", "12:34", "1:04:07"]);
});
