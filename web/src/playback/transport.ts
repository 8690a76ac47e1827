import { find, setText, type Tone, toned } from "../dom";
import { clock, count, shortName } from "../format";
import { isRecording } from "../setting";
import type { Playback } from "./playback";
import { Scrubber } from "./scrubber";

/** The controls under the scene, and how far behind the replay is. */
export class Transport {
  connected = false;
  private readonly mode = find("#mode");
  private readonly modeText = find("#mode-text");
  private readonly behind = find("#behind");
  private readonly pause = find("#pause");
  private readonly skip = find<HTMLButtonElement>("#skip");
  private readonly back = find("#step-back");
  private readonly forward = find("#step-forward");
  private readonly focus = find("#focus");
  private readonly scrubber: Scrubber;

  constructor(
    private readonly playback: Playback,
    onChange: () => void,
  ) {
    this.scrubber = new Scrubber(playback, onChange);
    const onClick = (control: HTMLElement, act: () => void) =>
      control.addEventListener("click", () => {
        act();
        onChange();
      });
    onClick(this.pause, () => (this.isOver ? playback.playAgain() : playback.setPaused(!playback.paused)));
    onClick(this.back, () => playback.seek(playback.step - 1));
    onClick(this.forward, () => playback.seek(playback.step + 1));
    onClick(this.focus, () => playback.setFocus("", undefined));
    onClick(this.skip, () => {
      playback.skip();
      if (document.activeElement === this.skip) this.pause.focus();
    });
    if (isRecording) Object.assign(this.skip, { textContent: "End", title: "Skip to the end (L)" });
    const speed = find<HTMLSelectElement>("#speed");
    speed.addEventListener("change", () => {
      playback.speed = Number(speed.value);
    });
  }

  /** A recording has an end, at which Play starts it again. */
  private get isOver(): boolean {
    return isRecording && this.playback.remaining === 0;
  }

  render(now: number): void {
    const { paused, remaining, step, focus } = this.playback;
    if (isRecording) this.showPlace();
    else this.showLag(now);
    this.skip.disabled = remaining === 0 && !paused;
    // Not disabled outright, which would drop the focus at either end.
    this.back.ariaDisabled = String(step === 0);
    this.forward.ariaDisabled = String(remaining === 0);
    this.scrubber.render(now);

    const followed = focus.object && `${focus.object.kind} ${shortName(focus.object.name ?? "")}`;
    this.focus.hidden = !followed && !focus.component;
    setText(find("span", this.focus), `Only ${[followed, focus.component].filter(Boolean).join(" and ")}`);

    const label = paused || this.isOver ? "Play" : "Pause";
    if (this.pause.ariaLabel === label) return;
    this.pause.ariaLabel = label;
    this.pause.title = `${label} the replay (P)`;
    this.pause.dataset.icon = label.toLowerCase();
  }

  private showLag(now: number): void {
    const { paused, rewound, remaining, hurry, step } = this.playback;
    if (paused) this.showMode("paused", "Replay paused");
    else if (remaining === 0 && !this.connected) this.showMode("paused", "Not connected");
    else if (remaining === 0) this.showMode("ok", "Live");
    else if (rewound) this.showMode("busy", "Replaying the past");
    else this.showMode("busy", hurry > 1 ? "Catching up" : "Slowed replay");

    const time = this.playback.eventOf(step - 1)?.time;
    const when = rewound && time ? clock(time) : `${Math.round(this.playback.behind(now) / 1000)} s behind`;
    const idle = this.connected ? "Up to date" : "";
    setText(this.behind, remaining ? `${when} · ${count(remaining, "step")}${rewound ? " behind" : ""}` : idle);
  }

  private showPlace(): void {
    const { paused, step, steps } = this.playback;
    if (this.isOver) this.showMode("skipped", "End of the recording");
    else if (paused) this.showMode("paused", "Recording paused");
    else this.showMode("busy", "Slowed recording");
    const time = this.playback.eventOf(step - 1)?.time;
    setText(this.behind, `${time ? `${clock(time)} · ` : ""}step ${step} of ${steps.length}`);
  }

  private showMode(tone: Tone, text: string): void {
    if (this.mode.dataset.tone !== tone) toned(tone, this.mode);
    setText(this.modeText, text);
  }
}
