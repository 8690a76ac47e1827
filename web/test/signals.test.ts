import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { asText, hexDump, size } from "../src/etcd/bytes";
import { quorum } from "../src/etcd/standing";
import { arrange } from "../src/signals/flags";
import { amount, describe } from "../src/signals/words";
import type { RaftMember, Signal } from "../src/wire";

test("a hex dump holds every byte, in order", () => {
  const check = fc.property(fc.uint8Array(), fc.constantFrom(8, 16), (bytes, width) => {
    const lines = hexDump(bytes, width).split("\n");
    const digits = lines.flatMap((line) => line.slice(6, 5 + width * 3).match(/\w\w/g) ?? []);
    assert.deepEqual(
      digits.map((pair) => Number.parseInt(pair, 16)),
      [...bytes],
    );
  });
  fc.assert(check, { seed: 1 });
});

test("bytes as text show what is invisible", () => {
  assert.equal(asText(Uint8Array.of(0x6b, 0, 0xff, 10, 0xc3, 0xa9, 0xe2, 0x80, 0xae)), "k··\né·");
  assert.deepEqual([0, 1023, 1536, 2 ** 31].map(size), ["0 B", "1023 B", "1.5 KiB", "2 GiB"]);
});

test("the names of faults stay inside, never overlap, and the latest is always shown", () => {
  const label = fc.record({ at: fc.nat(400), width: fc.integer({ min: 1, max: 400 }) });
  const check = fc.property(fc.array(label, { minLength: 1 }), (labels) => {
    labels.sort((a, b) => a.at - b.at);
    const lefts = arrange(labels, 400);
    let edge = 0;
    for (const [i, left] of lefts.entries()) {
      if (left === undefined) continue;
      assert.ok(left >= edge);
      edge = left + (labels[i]?.width ?? 0);
    }
    assert.ok(edge <= 400 && lefts.at(-1) !== undefined);
  });
  fc.assert(check, { seed: 1 });
});

test("a chart's description has its range and its gap", () => {
  const series = [{ name: "etcd-1", values: [0.002, 0.2, null, 0.004] }];
  const text = describe({ title: "fsync", unit: "seconds", series } as Signal, [0, 2, 4, 6]);
  assert.match(text, /etcd-1: 2 ms to 200 ms at \S+:02, with a gap from \S+:04\./);
  assert.equal(amount(0.01, "percent"), "<0.1%");
});

test("four voters bear no more loss than three", () => {
  assert.match(quorum({ leader: "etcd-1", voters: 3, following: 3 }).text, /1 more can fail/);
  assert.match(quorum({ leader: "etcd-1", voters: 4, following: 4 }).text, /1 more can fail/);
  const alive: RaftMember = { name: "etcd-1", raft: { role: "pre-candidate", term: 2 } };
  const members = [alive, alive, { ...alive, learner: true }];
  assert.match(quorum({ voters: 4, following: 0, members }).text, /2 of 4 voters left, and it takes 3/);
});
