import { isOwn, isRequestStage } from "../model/events";
import type { Entry, Event } from "../wire";
import { Backlog, screenTime, travelShare } from "./pace";

export interface Audience {
  /** An event starts to be drawn. ending is the last stage of its request, or the event itself. */
  depart(event: Event, ending: Event): void;
  travel(fraction: number): void;
  /** An entry takes effect. Every entry arrives once, in order, whether it was drawn or not. */
  arrive(entry: Entry, drawn: boolean): void;
  /** Nothing is being drawn any more. */
  rest(): void;
}

type Beat = { entry: Entry; ms: number; received: number; backlog: Backlog };

/** Beyond this many entries the oldest take effect unseen, which bounds a paused or hidden page. */
export const MAX_QUEUE = 30_000;

/** Paces entries for the eye. It has no clock of its own and touches no DOM. */
export class Playback {
  paused = false;
  speed = 1;
  private queue: Beat[] = [];
  private phase: "waiting" | "moving" | "arrived" = "waiting";
  private elapsed = 0;
  private steps = 0;
  private readonly own = new Backlog(20_000, 15_000);
  private readonly cluster = new Backlog(35_000, 20_000);

  constructor(private readonly audience: Audience) {}

  get busy(): boolean {
    return this.queue.length > 0;
  }

  /** How many events are still to be drawn. */
  get remaining(): number {
    return this.steps;
  }

  get hurry(): number {
    return this.queue[0]?.backlog.hurry ?? 1;
  }

  /** How long ago the entry being played was received. */
  behind(now: number): number {
    return Math.max(0, now - (this.queue[0]?.received ?? now));
  }

  add(entries: readonly Entry[], now: number): void {
    for (const entry of entries) {
      const ms = screenTime(entry);
      const backlog = entry.event && isOwn(entry.event) ? this.own : this.cluster;
      backlog.add(ms);
      if (ms > 0) this.steps++;
      this.queue.push({ entry, ms, received: now, backlog });
    }
    if (this.queue.length > MAX_QUEUE) this.passOver(this.queue.length - MAX_QUEUE / 2);
  }

  /** Plays one frame that lasted ms. */
  advance(ms: number): void {
    let left = ms * this.speed;
    for (let beat = this.queue[0]; beat && !this.paused; beat = this.queue[0]) {
      const { entry, backlog } = beat;
      if (!entry.event || beat.ms === 0) {
        this.audience.arrive(entry, false);
        this.queue.shift();
        continue;
      }
      if (this.phase === "waiting") {
        this.phase = "moving";
        this.audience.depart(entry.event, this.ending(entry.event));
      }

      const goal = this.phase === "moving" ? beat.ms * travelShare(entry.event) : beat.ms;
      const needed = (goal - this.elapsed) / backlog.hurry;
      if (left < needed) {
        this.elapsed += left * backlog.hurry;
        if (this.phase === "moving") this.audience.travel(this.elapsed / goal);
        return;
      }
      left -= needed;
      this.elapsed = goal;

      if (this.phase === "moving") {
        this.phase = "arrived";
        this.audience.travel(1);
        this.audience.arrive(entry, true);
        // Unless in a hurry, every hop gets a frame at its destination, however slow the machine.
        if (backlog.hurry === 1 && this.speed <= 1) return;
      } else {
        this.queue.shift();
        this.finish(beat);
        if (this.steps === 0) this.audience.rest();
      }
    }
  }

  /** Lets everything that waits take effect at once, and resumes. */
  skip(): void {
    this.paused = false;
    this.passOver(this.queue.length);
  }

  /** Forgets what waits, because a snapshot supersedes it. */
  clear(): void {
    this.queue = [];
    this.phase = "waiting";
    this.elapsed = this.steps = 0;
    this.own.clear();
    this.cluster.clear();
  }

  private passOver(count: number): void {
    for (const beat of this.queue.splice(0, count)) {
      if (this.phase !== "arrived") this.audience.arrive(beat.entry, false);
      this.finish(beat);
    }
    this.audience.rest();
  }

  private finish(beat: Beat): void {
    beat.backlog.remove(beat.ms);
    if (beat.ms > 0) this.steps--;
    this.phase = "waiting";
    this.elapsed = 0;
  }

  private ending(event: Event): Event {
    let last = event;
    if (!isRequestStage(event)) return last;
    for (const { entry } of this.queue) {
      if (!entry.event || entry.event.request !== event.request || !isRequestStage(entry.event)) break;
      last = entry.event;
    }
    return last;
  }
}
