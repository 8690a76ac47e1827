import type { Event } from "../wire";
import { SAME_APPLY_MS } from "./applies";
import { isOwn, isRequestStage, isStale, isStopped } from "./events";

/** Equal for a controller's repeated attempts at the same thing. */
const attempt = (e: Event): string => [e.actor, e.stage, e.object?.kind, e.object?.namespace, e.root].join("|");

const sameWrite = (a: Event, b: Event): boolean =>
  a.actor === b.actor &&
  a.verb === b.verb &&
  a.object?.kind === b.object?.kind &&
  a.object?.namespace === b.object?.namespace;

/** Decides which refused request stays on the scene. */
export class Refusals {
  held: Event | undefined;
  private lastOwn = Number.NEGATIVE_INFINITY;
  private dismissed = "";
  private outdated = Number.NEGATIVE_INFINITY;

  observe(event: Event): void {
    if (event.background || !isRequestStage(event) || event.seq <= this.outdated) return;
    if (isOwn(event)) {
      const time = Date.parse(event.time);
      if (event.stage === "authenticate" && time - this.lastOwn > SAME_APPLY_MS) this.dismiss();
      this.lastOwn = time;
    }
    // A component's failure is over once the same kind of write succeeds.
    if (this.held && !isOwn(this.held) && event.store?.revision && sameWrite(event, this.held)) this.held = undefined;
    if (!isStopped(event) || isStale(event)) return;
    // The renewal that would end it is only counted, so it would stay for good.
    if (!isOwn(event) && event.object?.kind === "Lease") return;
    // A controller never displaces the learner's own refusal, nor brings back one that was dismissed.
    if (isOwn(event) || (!this.held && attempt(event) !== this.dismissed)) this.held = event;
  }

  dismiss(): void {
    if (this.held && !isOwn(this.held)) this.dismissed = attempt(this.held);
    this.held = undefined;
  }

  /** Drops the refusals up to an event, also those that have yet to be played. A later attempt shows again. */
  outdate(seq: number): void {
    this.held = undefined;
    this.outdated = seq;
  }

  clear(): void {
    this.outdate(Number.NEGATIVE_INFINITY);
    this.dismissed = "";
  }
}
