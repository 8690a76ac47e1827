import { find, setText } from "../dom";
import { count } from "../format";
import { isConclusive, isOwn, isStale, recordOf } from "../model/events";
import type { Event } from "../wire";
import type { Burst } from "./burst";

/** How long a sentence stays while the replay catches up. */
const HURRIED_READING_MS = 900;

/** The sentence under the scene, which opens the record that it speaks of. */
export class Narration {
  private readonly line = find<HTMLButtonElement>("#narration");
  private readonly spoken = find("#spoken");
  private readonly invitation = [...this.line.childNodes];
  private narrated: Event | undefined;
  private narratedAt = 0;
  private lastWord: Event | undefined;

  /** A component's request passes too fast to read about each hop, so its ending speaks for all of it. */
  depart(event: Event, ending: Event, burst: Burst | undefined, hurried: boolean): void {
    if (event.stage === "watch" && !isOwn(event) && event.request === this.narrated?.request) return;
    const now = performance.now();
    if (hurried && !event.fault && now - this.narratedAt < HURRIED_READING_MS) return;
    this.narratedAt = now;
    const others = burst && burst.alike > 1 ? `, ${burst.alike} of them like this` : "";
    this.say(isOwn(event) ? event : ending, burst ? `A burst of ${count(burst.steps, "step")}${others}: ` : "");
  }

  /** Notes an event that is worth leaving on the line, unlike a status report or a retry. */
  pass(event: Event): void {
    if (!isConclusive(event)) return;
    if (isOwn(event) || event.fault) this.announce(event.summary);
    if (!isStale(event) && (event.subresource !== "status" || isOwn(event))) this.lastWord = event;
  }

  jump(event: Event | undefined): void {
    this.lastWord = undefined;
    if (event) this.say(event);
    else this.state("This is the earliest moment that is kept.");
    this.announce(this.line.textContent);
  }

  rest(): void {
    if (this.lastWord) {
      this.say(this.lastWord);
      this.announce(this.lastWord.summary);
    }
    this.lastWord = undefined;
  }

  restart(gap: boolean): void {
    this.lastWord = undefined;
    this.state("The page fell behind, so the picture jumped to the present.");
    if (!gap) this.line.replaceChildren(...this.invitation);
  }

  /** A screen reader hears only outcomes. Every hop would be a flood, and the timeline has them all. */
  private announce(text: string): void {
    setText(this.spoken, text);
  }

  private say(event: Event, lead = ""): void {
    this.state(lead + event.summary);
    this.narrated = event;
    this.line.dataset.record = recordOf(event);
    this.line.disabled = false;
  }

  private state(text: string): void {
    setText(this.line, text);
    this.line.disabled = true;
  }
}
