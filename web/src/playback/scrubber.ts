import { el, find, tagged } from "../dom";
import { clock } from "../format";
import { isConclusive, isOwn } from "../model/events";
import type { Event } from "../wire";
import type { Playback } from "./playback";

/** Marks closer than this share of the track would overlap. */
const MARK_SPACING = 1 / 150;
const MARKS_PERIOD_MS = 500;

function markOf(event: Event | undefined): string | undefined {
  if (event?.fault) return "fault";
  if (event?.raft?.role === "leader") return "election";
  return event && isOwn(event) && isConclusive(event) ? "own" : undefined;
}

/** A slider over the retained steps. It goes by steps and not by time, which is mostly idle. */
export class Scrubber {
  private readonly input = find<HTMLInputElement>("#scrubber");
  private readonly marks = find("#scrubber-marks");
  private marked = "";
  private markedAt = 0;
  private dragging = false;

  constructor(
    private readonly playback: Playback,
    private readonly onChange: () => void,
  ) {
    this.input.addEventListener("input", () => {
      playback.seek(this.input.valueAsNumber);
      onChange();
    });
    // The track must not grow under the pointer.
    this.input.addEventListener("pointerdown", () => {
      this.dragging = true;
    });
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, () => {
        this.dragging = false;
      });
    }
  }

  render(now: number): void {
    const { input, playback } = this;
    const { step, steps } = playback;
    if (!this.dragging && input.max !== String(steps.length)) input.max = String(steps.length);
    input.disabled = steps.length === 0;
    const time = playback.eventOf(step - 1)?.time;
    const place = `Step ${step} of ${steps.length}${time ? `, at ${clock(time)}` : ""}`;
    if (input.ariaValueText !== place || input.valueAsNumber !== step) {
      input.valueAsNumber = step;
      input.ariaValueText = place;
      input.style.setProperty("--played", `${(100 * step) / (Number(input.max) || 1)}%`);
    }
    this.renderMarks(now);
  }

  private renderMarks(now: number): void {
    const { steps } = this.playback;
    const state = `${steps[0]}/${steps.length}`;
    if (state === this.marked || this.dragging) return;
    if (now - this.markedAt < MARKS_PERIOD_MS) {
      this.onChange();
      return;
    }
    [this.marked, this.markedAt] = [state, now];
    const marks = new Map<string, HTMLElement>();
    for (let step = 0; step < steps.length; step++) {
      const kind = markOf(this.playback.eventOf(step));
      const share = (step + 1) / steps.length;
      const slot = kind && `${kind}${Math.round(share / MARK_SPACING)}`;
      if (!slot || marks.has(slot)) continue;
      const mark = tagged(el("i", "tick"), { tick: kind });
      mark.style.left = `${100 * share}%`;
      marks.set(slot, mark);
    }
    this.marks.replaceChildren(...marks.values());
  }
}
