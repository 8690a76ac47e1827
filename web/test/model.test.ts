import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { appliesIn, waterfallOf } from "../src/model/applies";
import { Cluster } from "../src/model/cluster";
import { latestRecords } from "../src/model/records";
import { Refusals } from "../src/model/refusals";
import { assignSlots } from "../src/model/slots";
import { Tape } from "../src/model/tape";
import { filterResult } from "../src/model/verdicts";
import type { Object as ApiObject, Entry, Event } from "../src/wire";
import { anyEntries, event, write } from "./fixtures";

const object = (name: string, parts: Partial<ApiObject>): ApiObject => ({
  key: name,
  uid: name,
  name,
  kind: "",
  revision: 1,
  ...parts,
});

test("slots are unique and full, and a key that stays does not move", () => {
  fc.assert(
    fc.property(fc.array(fc.shuffledSubarray([..."abcdefgh"])), fc.nat(8), (rounds, capacity) => {
      let before = new Map<string, number>();
      for (const keys of rounds) {
        const after = assignSlots(before, keys, capacity);
        assert.equal(new Set(after.values()).size, Math.min(keys.length, capacity));
        assert.ok([...after.values()].every((slot) => slot < capacity));
        for (const key of keys) if (before.has(key)) assert.equal(after.get(key), before.get(key));
        before = after;
      }
    }),
  );
});

test("every pod and workload has exactly one place, even when its node or owner is gone", () => {
  const name = fc.constantFrom("a", "b", "c", "d", "e");
  const parts = fc.oneof(
    fc.constant({ node: { ready: true, allocatable: {} } }),
    name.map((node) => ({ pod: { node, status: "Running", ready: true } })),
    fc.option(name, { nil: undefined }).map((owner) => ({ owner, workload: { desired: 1, ready: 0 } })),
    fc.constant(undefined),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(name, parts)), (changes) => {
      const cluster = new Cluster();
      for (const [key, part] of changes) cluster.change({ key, object: part && object(key, part) });
      const places = cluster.podsByNode();
      const drawn = [
        ...cluster.nodes().flatMap((node) => [node, ...(places.get(node.name) ?? [])]),
        ...(places.get("") ?? []),
        ...cluster.workloads().flatMap(({ parent, children }) => [parent, ...children]),
      ];
      const expected = [...new Map(changes)].filter(([, part]) => part).map(([key]) => key);
      assert.deepEqual(drawn.map(({ key }) => key).sort(), expected.sort());
    }),
  );
});

test("a Service counts each endpoint of its own namespace once", () => {
  const slice = (name: string, namespace: string, ...ips: string[]) =>
    object(name, { namespace, slice: { service: "web", endpoints: ips.map((ip) => ({ ip, ready: true })) } });
  const cluster = new Cluster();
  const service = object("web", { namespace: "a", service: { type: "ClusterIP" } });
  cluster.replace([service, slice("x", "a", "1", "2"), slice("y", "a", "2"), slice("z", "b", "3")]);
  assert.deepEqual(
    cluster.services()[0]?.endpoints.map(({ ip }) => ip),
    ["1", "2"],
  );
});

function played(entries: Entry[]): Tape {
  const tape = new Tape();
  tape.append(entries, entries.length, 0);
  tape.seek(tape.end);
  return tape;
}

test("the timeline lists the latest records once each, in order, by their last stage", () => {
  fc.assert(
    fc.property(anyEntries, fc.integer({ min: 1, max: 8 }), (entries, limit) => {
      const tape = played(entries);
      const endings = tape.all.filter(({ entry }) => entry.event && ["store", "schedule"].includes(entry.event.stage));
      const rows = latestRecords(tape, ({ stage }) => stage !== "kubelet", limit);
      assert.deepEqual(
        rows.map(({ last }) => last),
        endings.slice(-limit).map(({ entry }) => entry.event),
      );
    }),
  );
});

test("a waterfall joins one command's requests, and holds only what follows from them", () => {
  const at = (ms: number) => `2026-01-01T00:00:${(ms / 1000).toFixed(4).padStart(7, "0")}Z`;
  const sent = (request: string, ms: number) =>
    write({ component: "client", client: "kubectl", verb: "create", request, root: request, time: at(ms) });
  const effect = (root: string, ms: number) => write({ verb: "update", root, time: at(ms) });
  const tape = played([
    ...sent("a", 0),
    ...sent("b", 20),
    { answer: { request: "b", time: at(25.5) } },
    ...effect("a", 300),
    ...effect("b", 310),
    ...effect("other", 400),
    ...sent("c", 5000),
    ...effect("a", 50_000),
  ]);
  const [first, second, ...rest] = appliesIn(tape.all);
  assert.deepEqual([[...first.requests], [...second.requests], rest], [["a", "b"], ["c"], []]);
  const { lanes, answered } = waterfallOf(tape.all, first);
  assert.equal(answered, 25.5);
  assert.deepEqual(
    lanes.map((spans) => spans.map(({ from }) => from)),
    [
      [0, 20],
      [300, 310],
    ],
  );
});

test("requests that name their command are joined by that, however near or far apart they are", () => {
  const sent = (request: string, command: string | undefined, ms: number) =>
    write({ component: "client", client: "kubectl", command, request, time: new Date(ms).toISOString() });
  const tape = played([
    ...sent("a", "one", 0),
    ...sent("b", "two", 100),
    ...sent("c", undefined, 200),
    ...sent("d", "one", 5000),
  ]);
  assert.deepEqual(
    appliesIn(tape.all).map(({ requests }) => [...requests]),
    [["a", "d"], ["b"], ["c"]],
  );
});

test("filters before a refusal passed and those after it did not run, unless the node was ruled out early", () => {
  const filters = ["first", "second", "third"];
  const results = (verdict: object) =>
    filters.map((filter) => filterResult(filters, filter, { name: "n", outcome: "refused", ...verdict }));
  assert.deepEqual(results({ plugin: "second" }), ["passed", "refused", "not run"]);
  assert.deepEqual(results({ plugin: "second", early: true }), ["not run", "refused", "not run"]);
  assert.deepEqual(results({ outcome: "ok" }), ["passed", "passed", "passed"]);
});

const own = (second: number, fields: Partial<Event>) =>
  event({ component: "client", time: new Date(second * 1000).toISOString(), ...fields });

test("the learner's refusal outlasts the rest of its apply and goes with the next", () => {
  const refusals = new Refusals();
  const refused = own(10, { stage: "validate", outcome: "refused", code: 422 });
  refusals.observe(refused);
  refusals.observe(own(10.1, { stage: "authenticate" }));
  refusals.observe(event({ stage: "admit", outcome: "refused", code: 403 }));
  assert.equal(refusals.held, refused);
  refusals.observe(own(15, { stage: "authenticate" }));
  assert.equal(refusals.held, undefined);
});

test("a refusal from a lab's earlier step goes, even if it is played late, and a new attempt shows", () => {
  const refusals = new Refusals();
  const overQuota = (seq: number) => event({ seq, stage: "admit", outcome: "refused", code: 403 });
  refusals.observe(overQuota(1));
  refusals.outdate(2);
  refusals.observe(overQuota(2));
  assert.equal(refusals.held, undefined);
  const again = overQuota(3);
  refusals.observe(again);
  assert.equal(refusals.held, again);
});

test("a controller's conflict never sticks, and its dismissed refusal does not return", () => {
  const refusals = new Refusals();
  refusals.observe(event({ outcome: "refused", code: 409 }));
  refusals.observe(event({ stage: "schedule", outcome: "refused" }));
  refusals.observe(event({ outcome: "failed", code: 503, object: { kind: "Lease", name: "node-2" } }));
  assert.equal(refusals.held, undefined);
  const overQuota = () => event({ stage: "admit", outcome: "refused", code: 403 });
  refusals.observe(overQuota());
  assert.ok(refusals.held);
  refusals.dismiss();
  refusals.observe(overQuota());
  assert.equal(refusals.held, undefined);
});
