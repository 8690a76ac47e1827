const FIRST_MS = 250;
const LAST_MS = 4000;

/** What is known to make an attempt pointless: there is no sandbox to reach for now, or the page is being left. */
export const retries = { arePaused: false, areOver: false };

/** Goes to another page, once, and makes no attempt meanwhile that would only fail. */
export function leave(address: string): void {
  if (retries.areOver) return;
  retries.areOver = true;
  location.replace(address);
}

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
