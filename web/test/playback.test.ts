import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Tape } from "../src/model/tape";
import type { Burst } from "../src/playback/burst";
import { Playback } from "../src/playback/playback";
import type { Entry, Event } from "../src/wire";
import { anyEntries, rollout, write } from "./fixtures";

const FRAME = 1000 / 60;

function recorded(limit?: number) {
  const passed: Event[] = [];
  const drawn: Event[] = [];
  const endings: Event[] = [];
  const bursts: Burst[] = [];
  const jumps: Event[][] = [];
  const tape = new Tape(limit);
  const playback = new Playback(tape, {
    depart: (_, ending, burst) => {
      endings.push(ending);
      if (burst) bursts.push(burst);
    },
    travel: (fraction) => assert.ok(fraction >= 0 && fraction <= 1, `fraction ${fraction}`),
    arrive: (event) => drawn.push(event),
    pass: (event) => passed.push(event),
    jump: (hops) => jumps.push(hops),
    rest: () => {},
  });
  const add = (entries: Entry[], now = 0) => playback.add(entries, entries.length, now);
  return { tape, playback, add, passed, drawn, endings, bursts, jumps };
}

const foreground = (entries: Entry[]) => entries.flatMap(({ event }) => (event && !event.background ? [event] : []));

function secondsToDrain(playback: Playback): number {
  let frames = 0;
  for (; playback.busy; frames++) playback.advance(FRAME);
  return (frames * FRAME) / 1000;
}

test("every event takes effect once and in order, whatever the viewer does short of rewinding", () => {
  const act = fc.oneof(anyEntries, fc.nat(3000), fc.constantFrom("pause", "play", "skip", "fast"));
  fc.assert(
    fc.property(fc.array(act), (acts) => {
      const { playback, add, passed } = recorded();
      const sent: Entry[] = [];
      for (const step of acts) {
        if (step === "pause" || step === "play") playback.setPaused(step === "pause");
        else if (step === "skip") playback.skip();
        else if (step === "fast") playback.speed = 4;
        else if (typeof step === "number") playback.advance(step);
        else {
          sent.push(...step);
          add(step);
        }
      }
      playback.setPaused(false);
      secondsToDrain(playback);
      assert.deepEqual(passed, foreground(sent));
      assert.equal(playback.remaining, 0);
    }),
  );
});

test("the picture is always the sum of the entries before the position, through seeks and forgetting", () => {
  const act = fc.oneof(
    anyEntries,
    fc.nat(3000),
    fc.record({ seek: fc.integer({ min: -2, max: 150 }) }),
    fc.constant("play"),
  );
  fc.assert(
    fc.property(fc.array(act, { minLength: 10, maxLength: 40 }), fc.integer({ min: 20, max: 400 }), (acts, limit) => {
      const { tape, playback, add } = recorded(limit);
      const sent: Entry[] = [];
      for (const step of acts) {
        if (step === "play") playback.setPaused(false);
        else if (typeof step === "number") playback.advance(step);
        else if ("seek" in step) {
          playback.seek(step.seek);
          assert.equal(playback.step, Math.min(Math.max(step.seek, 0), playback.steps.length));
        } else {
          sent.push(...step);
          add(structuredClone(step));
        }
        const expected = new Map(
          sent.slice(0, tape.position).flatMap(({ change }) => (change ? [[change.key, change.object?.revision]] : [])),
        );
        assert.deepEqual(
          new Map(tape.cluster.all().map(({ key, revision }) => [key, revision])),
          new Map([...expected].filter(([, revision]) => revision !== undefined)),
        );
        assert.ok(tape.all.length <= limit);
      }
    }),
  );
});

test("each foreground event gets a frame of its own, however long frames take", () => {
  fc.assert(
    fc.property(fc.integer({ min: 5, max: 5000 }), (frame) => {
      const { playback, add, drawn } = recorded();
      const entries = rollout(3);
      add(entries);
      while (playback.busy) {
        const before = drawn.length;
        playback.advance(frame);
        assert.ok(drawn.length - before <= 1);
      }
      assert.deepEqual(drawn, foreground(entries));
    }),
    { numRuns: 20 },
  );
});

test("three replicas play in 20 to 30 seconds, and 200 in under 45, as a few bursts", () => {
  const { playback, add, bursts } = recorded();
  add(rollout(200));
  const large = secondsToDrain(playback);
  assert.ok(large < 45, `${large} s`);
  assert.ok(bursts.length > 5 && bursts.length < 30, `${bursts.length} bursts`);
  assert.ok(bursts.every(({ alike, steps }) => alike <= steps) && bursts.some(({ alike }) => alike > 10));
  add(rollout(3));
  const small = secondsToDrain(playback);
  assert.ok(small >= 20 && small <= 30, `${small} s`);
});

test("the learner's request stays slow in front of a flood", () => {
  const { playback, add, passed } = recorded();
  add(rollout(200));
  for (let ms = 0; ms < 2000; ms += FRAME) playback.advance(FRAME);
  assert.ok(passed.length <= 4, `${passed.length} stages in two seconds`);
});

test("a rewound apply is not hurried by a flood that came long after it", () => {
  const { playback, add, bursts } = recorded();
  const small = rollout(3);
  add(small);
  add(rollout(200).map(({ event }) => ({ event: event && { ...event, time: "2026-01-01T00:05:00Z" } })));
  playback.skip();
  playback.seek(0);
  playback.setPaused(false);
  while (playback.step < foreground(small).length) playback.advance(FRAME);
  assert.deepEqual(bursts, []);
  secondsToDrain(playback);
  assert.ok(bursts.length > 0);
});

test("a pause holds the picture and counts the lag", () => {
  const { playback, add, passed } = recorded();
  playback.setPaused(true);
  add(write(), 1000);
  playback.advance(60_000);
  assert.deepEqual(passed, []);
  assert.equal(playback.behind(4000), 3000);
});

test("a request's ending is known when it departs, and a jump knows the stages before it", () => {
  const { playback, add, endings, jumps } = recorded();
  const [first, second] = [write(), write()];
  add([...first, ...second]);
  playback.advance(1);
  assert.deepEqual(endings, [first[6]?.event]);
  playback.seek(11);
  assert.deepEqual(jumps, [foreground(second).slice(0, 3)]);
});

test("following an object draws it and what it comes to own, and nothing else", () => {
  const { playback, add, drawn } = recorded();
  const about = (uid: string, owner?: string) => {
    const entries = write({ object: { kind: "Pod", name: uid, uid } });
    return [
      ...entries,
      { change: { key: uid, object: { key: uid, uid, name: uid, kind: "Pod", revision: 1, owner } } },
    ];
  };
  add(about("child", "parent"));
  playback.setFocus("", { kind: "Deployment", name: "parent", uid: "parent" });
  add([...about("stranger", "other"), ...about("grandchild", "child")]);
  secondsToDrain(playback);
  assert.deepEqual([...new Set(drawn.map(({ object }) => object?.uid))], ["child", "grandchild"]);
});
