import { isLocal, isOwn, isStale, isStopped } from "../model/events";
import type { Event, Stage } from "../wire";

/** Milliseconds on screen at normal speed, for the learner's own request and for the cluster's. */
const times: Record<Stage, [own: number, cluster: number]> = {
  authenticate: [800, 170],
  flowcontrol: [550, 25],
  authorize: [550, 25],
  mutate: [550, 25],
  validate: [550, 25],
  admit: [550, 25],
  store: [750, 170],
  watch: [750, 230],
  schedule: [800, 800],
  kubelet: [150, 150],
  proxy: [300, 300],
  raft: [500, 500],
  fault: [900, 900],
};

/** Status reports outnumber all other writes and teach the least. */
const STATUS_SHARE = 0.5;
const REFUSAL_MS = 900;
/** User traffic can turn every second for ever, so a turn takes less than that even at a quarter of the speed. */
const TRAFFIC_MS = 200;

/** How long an event is drawn at normal speed. */
export function screenTime(event: Event): number {
  if (event.traffic) return TRAFFIC_MS;
  if (isStopped(event) && !isStale(event)) return REFUSAL_MS;
  const [own, cluster] = times[event.stage];
  if (isOwn(event)) return own;
  return event.subresource === "status" ? cluster * STATUS_SHARE : cluster;
}

/** The share of its time before an event takes effect. A step inside one component has no way to go. */
export const travelShare = (event: Event): number => (isLocal(event) ? 0.2 : 0.6);

/** Screen time that waits to be played, and how much it must be hurried. */
export class Backlog {
  /** Stays up until the backlog is gone: easing off as it shrinks would draw out the tail for minutes. */
  hurry = 1;
  private ms = 0;

  constructor(
    private readonly patienceMs: number,
    private readonly drainMs: number,
  ) {}

  add(ms: number): void {
    this.ms += ms;
    if (this.ms > this.patienceMs) this.hurry = Math.max(this.hurry, this.ms / this.drainMs);
  }

  remove(ms: number): void {
    this.ms -= ms;
    if (this.ms < 1) this.clear();
  }

  clear(): void {
    this.ms = 0;
    this.hurry = 1;
  }
}
