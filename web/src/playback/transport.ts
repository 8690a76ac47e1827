import { find, setText, toned } from "../dom";
import { count } from "../format";
import { isLocal, isOwn, isStale, isStopped } from "../model/events";
import type { Event } from "../wire";
import type { Playback } from "./playback";

/** How long a sentence stays while the replay catches up. */
const HURRIED_READING_MS = 1200;

/** The bar under the scene: the narration, how far behind the replay is, and its controls. */
export class Transport {
  private readonly narration = find("#narration");
  private readonly invitation = [...this.narration.childNodes];
  private readonly mode = find("#mode");
  private readonly modeText = find("#mode-text");
  private readonly behind = find("#behind");
  private readonly pause = find("#pause");
  private readonly skip = find<HTMLButtonElement>("#skip");
  connected = false;
  private narrated: Event | undefined;
  private narratedAt = 0;
  private lastWord: Event | undefined;

  constructor(
    private readonly playback: Playback,
    onChange: () => void,
  ) {
    this.pause.addEventListener("click", () => {
      playback.paused = !playback.paused;
      onChange();
    });
    this.skip.addEventListener("click", () => {
      playback.skip();
      this.pause.focus();
      onChange();
    });
    const speed = find<HTMLSelectElement>("#speed");
    speed.addEventListener("change", () => {
      playback.speed = Number(speed.value);
    });
  }

  /** A component's request passes too fast to read about each hop, so its ending speaks for all of it. */
  narrate(event: Event, ending: Event): void {
    if (event.stage === "watch" && !isOwn(event) && event.request === this.narrated?.request) return;
    const now = performance.now();
    if (this.playback.hurry > 1 && now - this.narratedAt < HURRIED_READING_MS) return;
    this.narratedAt = now;
    this.say(isOwn(event) ? event : ending);
  }

  /** Notes an event that is worth leaving on the line, unlike a status report or a retry. */
  remember(event: Event): void {
    const conclusive = event.store || isLocal(event) || isStopped(event);
    const routine = event.background || isStale(event) || (event.subresource === "status" && !isOwn(event));
    if (conclusive && !routine) this.lastWord = event;
  }

  rest(): void {
    if (this.lastWord) this.say(this.lastWord);
    this.lastWord = undefined;
  }

  restart(gap: boolean): void {
    this.lastWord = undefined;
    this.narration.title = "";
    if (gap) setText(this.narration, "The page fell behind, so the picture jumped to the present.");
    else this.narration.replaceChildren(...this.invitation);
  }

  render(now: number): void {
    const { paused, remaining, hurry } = this.playback;
    if (paused) this.showMode("paused", "Replay paused");
    else if (remaining === 0 && !this.connected) this.showMode("paused", "Not connected");
    else if (remaining === 0) this.showMode("ok", "Live");
    else this.showMode("busy", hurry > 1 ? "Catching up" : "Slowed replay");

    const seconds = Math.round(this.playback.behind(now) / 1000);
    const idle = this.connected ? "Up to date" : "";
    setText(this.behind, remaining ? `${seconds} s behind · ${count(remaining, "step")}` : idle);
    this.skip.disabled = remaining === 0;
    const label = paused ? "Play" : "Pause";
    if (this.pause.getAttribute("aria-label") === label) return;
    this.pause.setAttribute("aria-label", label);
    this.pause.title = `${label} the replay`;
    this.pause.dataset.icon = label.toLowerCase();
  }

  private say(event: Event): void {
    this.narrated = event;
    setText(this.narration, event.summary);
    this.narration.title = event.summary;
  }

  private showMode(tone: "paused" | "ok" | "busy", text: string): void {
    if (this.mode.dataset.tone !== tone) toned(tone, this.mode);
    setText(this.modeText, text);
  }
}
