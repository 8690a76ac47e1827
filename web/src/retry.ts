const FIRST_MS = 250;
const LAST_MS = 4000;

/** The growing wait between attempts to connect. */
export class RetryDelay {
  private ms = FIRST_MS;

  next(): number {
    const { ms } = this;
    this.ms = Math.min(ms * 2, LAST_MS);
    return ms;
  }

  reset(): void {
    this.ms = FIRST_MS;
  }
}
