import { instant, isDeliberate, isOwn, isRequestStage } from "../model/events";
import { Focus } from "../model/focus";
import type { Tape } from "../model/tape";
import type { Entry, Event, ObjectRef, Snapshot } from "../wire";
import { type Burst, burstOf } from "./burst";
import { Backlog, screenTime, travelShare } from "./pace";

export interface Audience {
  /** An event starts to be drawn. ending is the last stage of its request, or the event itself. */
  depart(event: Event, ending: Event, burst: Burst | undefined): void;
  travel(fraction: number): void;
  arrive(event: Event): void;
  /** An event takes effect in the course of playing, whether it was drawn or not. */
  pass(event: Event): void;
  /** The picture has jumped. hops is the request or step that it now stands just after. */
  jump(hops: Event[]): void;
  /** Nothing is being drawn any more. */
  rest(): void;
}

/** What is on screen: one event, or a burst that ends before until. */
type Beat = { event: Event; until: number; ms: number; backlog: Backlog; elapsed: number; arrived: boolean };

/** Above this hurry single hops would be a blur, so steps are drawn in bursts. */
const BURST_HURRY = 2.5;
const BURST_MS = 1100;
/** A rewound replay is paced by what follows without so long a pause, and not by all that is left. */
const EPISODE_GAP_MS = 3000;

/** Moves the tape at a pace for the eye. It has no clock of its own and touches no DOM. */
export class Playback {
  paused = false;
  speed = 1;
  /** True from a pause or a jump back until the replay has caught up. */
  rewound = false;
  readonly focus = new Focus();
  /** The positions of the frames that are drawn, in order. */
  steps: number[] = [];
  private beat: Beat | undefined;
  /** The backlogs cover the frames from the tape's position up to here. */
  private horizon = 0;
  private readonly own = new Backlog(20_000, 15_000);
  private readonly cluster = new Backlog(35_000, 20_000);

  constructor(
    private readonly tape: Tape,
    private readonly audience: Audience,
  ) {}

  get busy(): boolean {
    return this.beat !== undefined || this.tape.position < this.tape.end;
  }

  /** How many steps have taken effect. */
  get step(): number {
    let [low, high] = [0, this.steps.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.steps[middle] ?? 0) < this.tape.position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** How many steps are still to be drawn, with the one on screen. */
  get remaining(): number {
    return this.steps.length - this.step + Number(this.beat?.arrived ?? false);
  }

  get hurry(): number {
    return this.beat?.backlog.hurry ?? 1;
  }

  /** How long ago the next step was received. */
  behind(now: number): number {
    return now - (this.tape.at(this.steps[this.step] ?? this.tape.end)?.received ?? now);
  }

  eventOf(step: number): Event | undefined {
    return this.tape.at(this.steps[step] ?? this.tape.end)?.entry.event;
  }

  restart(snapshot: Snapshot): void {
    this.tape.restart(snapshot);
    this.focus.adopt(snapshot.objects ?? []);
    this.steps = [];
    this.paused = this.rewound = false;
    this.forget();
  }

  add(entries: readonly Entry[], bytes: number, now: number): void {
    const { tape } = this;
    const { position, start, end } = tape;
    this.adopt(entries);
    tape.append(entries, bytes, now);
    for (const step of this.stepsIn(end, tape.end)) this.steps.push(step);
    if (tape.start !== start) this.steps = this.steps.filter((step) => step >= tape.start);
    if (tape.position !== position) this.forget();
    else if (this.horizon === end) this.cover(Number.POSITIVE_INFINITY);
  }

  addPast(past: readonly Entry[], bytes: number, now: number): void {
    const { start } = this.tape;
    this.adopt(past);
    this.tape.prepend(past, bytes, now);
    this.steps = this.stepsIn(this.tape.start, start).concat(this.steps);
  }

  setFocus(component: string, object: ObjectRef | undefined): void {
    const { tape, focus } = this;
    focus.component = component;
    focus.follow(object, [...tape.cluster.all(), ...tape.all.flatMap(({ entry }) => entry.change?.object ?? [])]);
    this.steps = this.stepsIn(tape.start, tape.end);
    this.forget();
    this.audience.rest();
  }

  setPaused(paused: boolean): void {
    this.paused = paused;
    this.rewound ||= paused;
  }

  /** Pauses just after so many steps have taken effect. */
  seek(step: number): void {
    const last = this.steps[Math.min(step, this.steps.length) - 1];
    this.seekAfter(last ?? (this.steps[0] ?? this.tape.end) - 1);
  }

  /** Pauses just after the frame at a position. */
  seekAfter(position: number): void {
    this.setPaused(true);
    this.tape.seek(position + 1);
    this.forget();
    const event = this.tape.at(position)?.entry.event;
    this.audience.jump(event ? [...this.stagesBeside(position, -1).reverse(), event] : []);
  }

  /** Plays from the first thing that a person did, or failing that from the earliest step. */
  playAgain(): void {
    const first = this.steps.findIndex((_, step) => isDeliberate(this.eventOf(step)));
    this.seek(Math.max(first, 0));
    this.paused = false;
  }

  /** Lets everything that waits take effect at once, and resumes. */
  skip(): void {
    this.playTo(this.tape.end);
    this.paused = this.rewound = false;
    this.forget();
    this.audience.rest();
  }

  /** Plays one frame that lasted ms. */
  advance(ms: number): void {
    for (let left = ms * this.speed; !this.paused; ) {
      const beat = this.beat ?? this.begin();
      if (!beat) {
        this.rewound = false;
        return;
      }
      const { event, backlog } = beat;
      const goal = beat.arrived ? beat.ms : beat.ms * travelShare(event);
      const needed = (goal - beat.elapsed) / backlog.hurry;
      if (left < needed) {
        beat.elapsed += left * backlog.hurry;
        if (!beat.arrived) this.audience.travel(beat.elapsed / goal);
        return;
      }
      left -= needed;
      beat.elapsed = goal;
      if (beat.arrived) {
        backlog.remove(beat.ms);
        this.beat = undefined;
        if (this.remaining === 0) this.audience.rest();
        continue;
      }
      beat.arrived = true;
      this.audience.travel(1);
      this.playTo(beat.until);
      this.audience.arrive(event);
      // Unless in a hurry, every hop gets a frame at its destination, however slow the machine.
      if (backlog.hurry === 1 && this.speed <= 1) return;
    }
  }

  private adopt(entries: readonly Entry[]): void {
    if (this.focus.object) this.focus.adopt(entries.flatMap(({ change }) => change?.object ?? []));
  }

  private begin(): Beat | undefined {
    const { step } = this;
    const position = this.steps[step] ?? this.tape.end;
    this.playTo(position);
    const first = this.eventOf(step);
    if (!first) return undefined;
    if (position >= this.horizon) this.cover(this.rewound ? EPISODE_GAP_MS : Number.POSITIVE_INFINITY);

    const backlog = this.backlogOf(first);
    const events = [first];
    let ms = screenTime(first);
    while (backlog.hurry > BURST_HURRY && ms < BURST_MS * backlog.hurry && !first.fault) {
      const next = this.eventOf(step + events.length);
      const covered = (this.steps[step + events.length] ?? this.horizon) < this.horizon;
      if (!next || !covered || next.fault || this.backlogOf(next) !== backlog) break;
      events.push(next);
      ms += screenTime(next);
    }
    const burst = events.length > 1 ? burstOf(first, events) : undefined;
    const event = burst?.event ?? first;
    const until = (this.steps[step + events.length - 1] ?? position) + 1;
    this.beat = { event, until, ms, backlog, elapsed: 0, arrived: false };
    this.audience.depart(event, (burst ? undefined : this.stagesBeside(position, 1).at(-1)) ?? event, burst);
    return this.beat;
  }

  private playTo(until: number): void {
    const from = this.tape.position;
    this.tape.seek(until);
    for (let position = from; position < until; position++) {
      const event = this.drawn(position);
      if (event) this.audience.pass(event);
    }
  }

  /** Adds frames to the backlogs, up to a pause of this length between two steps. */
  private cover(pause: number): void {
    let latest = Number.POSITIVE_INFINITY;
    for (this.horizon = Math.max(this.horizon, this.tape.position); this.horizon < this.tape.end; this.horizon++) {
      const event = this.drawn(this.horizon);
      if (!event) continue;
      if (Number.isFinite(pause)) {
        const at = instant(event.time);
        if (at - latest > pause) return;
        latest = at;
      }
      this.backlogOf(event).add(screenTime(event));
    }
  }

  private forget(): void {
    this.beat = undefined;
    this.horizon = this.tape.position;
    this.own.clear();
    this.cluster.clear();
  }

  private backlogOf(event: Event): Backlog {
    return isOwn(event) ? this.own : this.cluster;
  }

  private drawn(position: number): Event | undefined {
    const event = this.tape.at(position)?.entry.event;
    return event && !event.background && this.focus.admits(event) ? event : undefined;
  }

  private stepsIn(from: number, to: number): number[] {
    const steps: number[] = [];
    for (let position = from; position < to; position++) if (this.drawn(position)) steps.push(position);
    return steps;
  }

  /** The other stages of the request at a position, nearest first, in one direction. */
  private stagesBeside(position: number, direction: 1 | -1): Event[] {
    const stages: Event[] = [];
    const own = this.tape.at(position)?.entry.event;
    for (let at = position + direction; own?.request && isRequestStage(own); at += direction) {
      const event = this.tape.at(at)?.entry.event;
      if (!event || event.request !== own.request || !isRequestStage(event)) break;
      stages.push(event);
    }
    return stages;
  }
}
