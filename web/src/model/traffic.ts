import type { Traffic } from "../wire";

export type TrafficState = "starting" | "succeeding" | "faltering" | "failing";

/** Tells from the running totals how the latest user requests went. */
export class TrafficGauge {
  state: TrafficState = "starting";
  private last: Traffic | undefined;

  observe(now: Traffic | undefined): void {
    const before = now && this.last && continues(this.last, now) ? this.last : undefined;
    this.last = now;
    if (!before) this.state = "starting";
    if (!now) return;
    const succeeded = now.succeeded - (before?.succeeded ?? 0);
    const failed = now.failed - (before?.failed ?? 0);
    // Mixed totals alone do not say which came last.
    if (succeeded && failed) this.state = before ? "faltering" : "starting";
    else if (failed) this.state = "failing";
    else if (succeeded) this.state = "succeeding";
  }
}

const continues = (before: Traffic, now: Traffic): boolean =>
  JSON.stringify(before.target) === JSON.stringify(now.target) &&
  now.succeeded >= before.succeeded &&
  now.failed >= before.failed;
