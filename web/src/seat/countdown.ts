import { el, find, onClick, patch, say, setText, toned } from "../dom";
import { stopwatch } from "../format";
import type { Presence } from "../wire";

const WARNING_MS = 2 * 60_000;
const WARNING = "Your sandbox will be deleted within two minutes. Copy out any text that you want to keep.";

/** The time that a demo seat has left, by the server's clock. */
export class Countdown {
  /** By this browser's clock. */
  private ends: number | undefined;
  private warned = false;

  constructor() {
    onClick("#unread-ok", () => {
      find("#unread").hidden = true;
    });
    setInterval(() => this.render(), 250);
  }

  get isOver(): boolean {
    return this.ends !== undefined && this.ends <= Date.now();
  }

  show({ ends, now }: Presence): void {
    if (ends && now) this.ends = Date.now() + Date.parse(ends) - Date.parse(now);
    this.render();
  }

  private render(): void {
    if (this.ends === undefined) return;
    const left = this.ends - Date.now();
    say(toned(left > WARNING_MS ? "busy" : "bad", find("#countdown")), `${stopwatch(left)} left`);
    if (left > WARNING_MS || this.warned) return;
    this.warned = true;
    patch(find("#unread-list"), el("li", "", WARNING));
    find("#unread").hidden = false;
    setText(find("#seat-news"), WARNING);
  }
}
