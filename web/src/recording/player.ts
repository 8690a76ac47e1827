import { el, find } from "../dom";
import { Theatre } from "../theatre";
import type { Recording } from "./unpack";

/** How long a loop rests on the last picture. */
const LOOP_REST_MS = 5000;

/** Plays a recording from the first thing that the learner did. */
export class Player extends Theatre {
  private rest: ReturnType<typeof setTimeout> | undefined;

  constructor({ head, past }: Recording, loops: boolean) {
    const noFaults = () => ({ element: el("div"), showStatus() {} });
    super({ faultPanel: noFaults, askAboutWorker() {} }, {});
    const { status, queues, snapshot } = head;
    Object.assign(this.world, { status, queues });
    // The tape's own bound does not apply, since the data has one.
    this.replay.receive({ status, snapshot, past }, 0);
    this.replay.playback.playAgain();
    if (loops) this.replay.followers.push(() => this.awaitLoop());
    else if (matchMedia("(width >= 1400px)").matches) this.setTimeline(true);
  }

  private awaitLoop(): void {
    const { playback, tape } = this.replay;
    clearTimeout(this.rest);
    if (tape.position < tape.end) return;
    this.rest = setTimeout(() => {
      // It does not move on under someone who is reading.
      if (playback.paused || !find("#inspector").hidden) return this.awaitLoop();
      playback.playAgain();
      this.replay.wake();
    }, LOOP_REST_MS);
  }
}
