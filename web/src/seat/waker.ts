import { retries } from "../retry";
import type { Presence } from "../wire";

/** The server hears of the learner's input at most this often. */
const THROTTLE_MS = 3000;

/** Tells the server that a person is here. Nothing else keeps a seat awake: not an open page, nor a script's event. */
export class Waker {
  private sent = Number.NEGATIVE_INFINITY;
  private asleep = false;

  constructor(private readonly wake: () => Promise<unknown>) {
    // In the capture phase, since the terminal and the editor stop the events that they use.
    for (const type of ["keydown", "pointerdown", "click", "wheel"])
      addEventListener(type, ({ isTrusted }) => isTrusted && this.send(), { capture: true, passive: true });
    this.send();
  }

  show({ asleep = false }: Presence): void {
    if (asleep && !this.asleep) this.sent = Number.NEGATIVE_INFINITY;
    this.asleep = asleep;
  }

  private send(): void {
    if (retries.areOver || performance.now() - this.sent < THROTTLE_MS) return;
    this.sent = performance.now();
    // The top bar tells of a lost connection, and the next key tries again.
    this.wake().catch(() => {});
  }
}
