import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { MAX_QUEUE, Playback } from "../src/playback/playback";
import type { Entry, Event } from "../src/wire";
import { anyEntries, rollout, write } from "./fixtures";

const FRAME = 1000 / 60;

function recorded() {
  const arrived: Entry[] = [];
  const drawn: Entry[] = [];
  const endings: Event[] = [];
  const playback = new Playback({
    depart: (_, ending) => endings.push(ending),
    travel: (fraction) => assert.ok(fraction >= 0 && fraction <= 1, `fraction ${fraction}`),
    arrive: (entry, seen) => {
      arrived.push(entry);
      if (seen) drawn.push(entry);
    },
    rest: () => {},
  });
  return { playback, arrived, drawn, endings };
}

function secondsToDrain(playback: Playback): number {
  let frames = 0;
  for (; playback.busy; frames++) playback.advance(FRAME);
  return (frames * FRAME) / 1000;
}

test("every entry takes effect once and in order, whatever the viewer does", () => {
  const step = fc.oneof(anyEntries, fc.integer({ min: 0, max: 900 }), fc.constantFrom("pause", "skip", "faster"));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
      const { playback, arrived } = recorded();
      const sent: Entry[] = [];
      for (const step of steps) {
        if (step === "pause") playback.paused = !playback.paused;
        else if (step === "skip") playback.skip();
        else if (step === "faster") playback.speed = 4;
        else if (typeof step === "number") playback.advance(step);
        else {
          sent.push(...step);
          playback.add(step, 0);
        }
      }
      playback.paused = false;
      secondsToDrain(playback);
      assert.deepEqual(arrived, sent);
      assert.equal(playback.remaining, 0);
    }),
  );
});

test("each foreground event gets a frame of its own, however long frames take", () => {
  fc.assert(
    fc.property(fc.integer({ min: 5, max: 5000 }), (frame) => {
      const { playback, drawn } = recorded();
      const entries = rollout(3);
      playback.add(entries, 0);
      while (playback.busy) {
        const before = drawn.length;
        playback.advance(frame);
        assert.ok(drawn.length - before <= 1);
      }
      assert.deepEqual(
        drawn,
        entries.filter(({ event }) => !event?.background),
      );
    }),
    { numRuns: 20 },
  );
});

test("three replicas play in 20 to 30 seconds, and 200 in under 45", () => {
  const { playback } = recorded();
  playback.add(rollout(200), 0);
  const large = secondsToDrain(playback);
  assert.ok(large < 45, `${large} s`);
  playback.add(rollout(3), 0);
  const small = secondsToDrain(playback);
  assert.ok(small >= 20 && small <= 30, `${small} s`);
});

test("the learner's request stays slow in front of a flood", () => {
  const { playback, arrived } = recorded();
  playback.add(rollout(200), 0);
  for (let ms = 0; ms < 2000; ms += FRAME) playback.advance(FRAME);
  assert.ok(arrived.length <= 4, `${arrived.length} stages in two seconds`);
});

test("a pause holds the picture and counts the lag, and its queue is bounded", () => {
  const { playback, arrived } = recorded();
  playback.paused = true;
  playback.add(write(), 1000);
  playback.advance(60_000);
  assert.deepEqual(arrived, []);
  assert.equal(playback.behind(4000), 3000);
  for (let sent = 0; sent < 2 * MAX_QUEUE; sent += 8) playback.add(write(), 0);
  assert.ok(playback.remaining <= MAX_QUEUE);
  assert.equal(arrived.length + playback.remaining, 2 * MAX_QUEUE + 8);
});

test("a request's ending is known when it departs", () => {
  const { playback, endings } = recorded();
  const first = write();
  playback.add([...first, ...write()], 0);
  playback.advance(1);
  assert.deepEqual(endings, [first[6]?.event]);
});
