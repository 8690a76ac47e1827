import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { Tape } from "../src/model/tape";
import { type Audience, Playback } from "../src/playback/playback";
import { Answers } from "../src/recording/answers";
import { unpack } from "../src/recording/unpack";
import { type Entry, type Inspected, type RecordedVersion, RecordingFormat, type RecordingHead } from "../src/wire";
import { event, write } from "./fixtures";

const head = { format: RecordingFormat, profiles: { kubelet: { about: ["any node"] } } } as unknown as RecordingHead;
const pack = (...parts: unknown[]) =>
  gzipSync(parts.map((part) => `${JSON.stringify(part)}\n`).join("")).toString("base64");

test("data is read across chunks, and refused when it is cut, too large or of another format", async () => {
  const past = [{ event: event({ summary: "é".repeat(200_000) }) }, { event: event({}) }];
  const whole = pack({ head }, { past: past.slice(0, 1) }, { past: past.slice(1) }, { end: {} });
  assert.deepEqual((await unpack(whole)).past, past);
  await assert.rejects(unpack(whole, 100_000), /more than a recording may hold/);
  await assert.rejects(unpack(pack({ head: { format: 99 } }, { end: {} })), /format 99/);
  for (const damaged of [whole.slice(0, 200), pack({ head }), pack(null), "", "<b>"])
    await assert.rejects(unpack(damaged), /damaged/);
});

test("an object is shown as it was, with the relatives of its own life", () => {
  const version = (revision: number, uid: string, more: Partial<Inspected> = {}): RecordedVersion => ({
    revision: { revision },
    text: uid && `at ${revision}`,
    seen: uid
      ? ({ link: { object: { kind: "Pod", name: "p", uid } }, revision, past: true, ...more } as Inspected)
      : undefined,
  });
  const versions = [
    version(9, "second", { past: undefined, moreChildren: 2 }),
    version(7, ""),
    version(5, "first", { moreChildren: 1 }),
    version(3, "first"),
  ];
  const encrypted = { key: "e", versions: [{ revision: { revision: 1 }, text: "# it is encrypted\n" }] };
  const answers = new Answers({ head, objects: [encrypted, { key: "k", versions }] });
  const at = (revision: number) => {
    const seen = answers.get("/api/object", { kind: "Pod", name: "p", revision }) as Inspected;
    return [seen.revision, seen.moreChildren, Boolean(seen.past)].join();
  };
  assert.deepEqual([0, 8, 4, 1].map(at), ["9,2,false", "5,1,true", "3,1,true", "3,1,true"]);
  const deletion = answers.get("/api/object/difference", { key: "k", revision: 7 });
  assert.deepEqual(deletion, { before: "at 5", after: "", note: undefined });
  assert.deepEqual(answers.get("/api/profile", { name: "constructor" }), { about: ["any node"] });
  assert.throws(() => answers.get("/api/object", { key: "e" }), /it is encrypted/);
  assert.throws(() => answers.get("/api/object", { key: "absent" }), /does not hold/);
});

test("a recording plays from the first thing that a person did", () => {
  const start = (entries: Entry[]) => {
    const playback = new Playback(new Tape(), new Proxy({}, { get: () => () => {} }) as Audience);
    playback.restart({ objects: [], health: {} });
    playback.addPast(entries.toReversed(), 0, 0);
    playback.playAgain();
    assert.equal(playback.paused, false);
    return playback.step;
  };
  assert.equal(start([...write(), ...write({ component: "client" }), ...write({ component: "client" })]), 8);
  assert.equal(start([...write(), { event: event({ stage: "fault", fault: { name: "stop", target: "etcd-1" } }) }]), 8);
  assert.equal(start(write()), 0);
  assert.equal(start([]), 0);
});
