import assert from "node:assert/strict";
import { test } from "node:test";
import { Refusals } from "../src/model/refusals";
import { Tape } from "../src/model/tape";
import { TrafficGauge } from "../src/model/traffic";
import { Playback } from "../src/playback/playback";
import type { Event } from "../src/wire";
import { event } from "./fixtures";

const totals = (succeeded: number, failed: number, service = "web") => ({
  target: { namespace: "default", service },
  succeeded,
  failed,
});

const second = (outcome: Event["outcome"]) =>
  event({ stage: "proxy", component: "client", outcome, traffic: totals(5, 5) });

test("the gauge goes by the latest requests, and starts again with the traffic", () => {
  const gauge = new TrafficGauge();
  for (const [traffic, state] of [
    [totals(50, 50), "starting"],
    [totals(60, 50), "succeeding"],
    [totals(65, 55), "faltering"],
    [totals(65, 65), "failing"],
    [totals(65, 65), "failing"],
    [totals(3, 0), "succeeding"],
    [totals(3, 4, "other"), "starting"],
    [undefined, "starting"],
  ] as const) {
    gauge.observe(traffic);
    assert.equal(gauge.state, state, JSON.stringify(traffic));
  }
});

test("failed traffic is not a refusal", () => {
  const refusals = new Refusals();
  refusals.observe(second("failed"));
  assert.equal(refusals.held, undefined);
});

test("traffic that turns every second never falls behind, even at the lowest speed", () => {
  const playback = new Playback(new Tape(), { depart() {}, travel() {}, arrive() {}, pass() {}, jump() {}, rest() {} });
  playback.speed = 0.25;
  for (let i = 0; i < 20; i++) {
    playback.add([{ event: second(i % 2 ? "ok" : "failed") }], 1, 0);
    for (let frame = 0; frame < 60; frame++) playback.advance(1000 / 60);
    assert.equal(playback.busy, false);
  }
});
