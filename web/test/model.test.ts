import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Cluster } from "../src/model/cluster";
import { Refusals } from "../src/model/refusals";
import { assignSlots } from "../src/model/slots";
import { EVENTS_PER_GROUP, KEPT, Trace } from "../src/model/trace";
import type { Object as ApiObject, Event } from "../src/wire";
import { event, rollout, writeStages } from "./fixtures";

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
    fc.constant({ node: { ready: true } }),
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

test("the trace is bounded, and a flood does not push out the learner's requests", () => {
  const trace = new Trace();
  trace.replace(
    rollout(300).flatMap((entry) => entry.event ?? []),
    false,
  );
  assert.equal(trace.list(false).length, KEPT.cluster + 2);
  assert.equal(trace.list(true).length, KEPT.cluster + 2 + KEPT.background);
  assert.deepEqual(
    trace.list(false)[0]?.events.map(({ stage }) => stage),
    writeStages,
  );
  assert.ok(trace.list(true).every(({ events }) => events.length <= EVENTS_PER_GROUP));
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

test("a controller's conflict never sticks, and its dismissed refusal does not return", () => {
  const refusals = new Refusals();
  refusals.observe(event({ outcome: "refused", code: 409 }));
  refusals.observe(event({ stage: "schedule", outcome: "refused" }));
  assert.equal(refusals.held, undefined);
  const overQuota = () => event({ stage: "admit", outcome: "refused", code: 403 });
  refusals.observe(overQuota());
  assert.ok(refusals.held);
  refusals.dismiss();
  refusals.observe(overQuota());
  assert.equal(refusals.held, undefined);
});
