import { el, toned } from "../dom";
import { reason } from "../format";

/** Runs a button's request, and says how it went. */
export class Outcome {
  readonly element = el("div", "fault-outcome");

  constructor() {
    this.element.setAttribute("role", "status");
  }

  clear(): void {
    this.element.replaceChildren();
  }

  /** The request resolves to a sentence, or to nothing if its effect shows by itself. */
  async run(trigger: HTMLElement, busy: string, request: () => Promise<string | undefined>): Promise<void> {
    // Not disabled, which would drop the keyboard's focus.
    if (trigger.ariaDisabled === "true") return;
    trigger.ariaDisabled = "true";
    this.say("busy", busy);
    try {
      this.say("ok", await request());
    } catch (error) {
      this.say("bad", reason(error));
    }
    trigger.ariaDisabled = null;
  }

  private say(tone: "busy" | "ok" | "bad", text: string | undefined): void {
    this.clear();
    if (text) this.element.append(toned(tone, el("p", "note", text)));
  }
}
