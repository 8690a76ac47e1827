import { type Child, el, mark, type Tone, toned } from "../dom";
import type { CheckState, LabState, LabStep, Verdict } from "../wire";
import { action, sentence, withIcon } from "./prose";
import { CHECK_WORDS, reached, SITUATION } from "./reading";

const TONES: Record<CheckState, Tone> = { passed: "ok", "not-yet": "idle", unknown: "retry" };

const ASKS = { predict: "Choose what you expect. A wrong guess costs nothing.", quiz: "Choose an answer." };

function row(tone: Tone, title: Child[], detail?: Child[], ...more: Child[]): HTMLElement {
  const text = el("div", "", el("span", "goal", ...title), detail && el("span", "sees", ...detail));
  return toned(tone, el("div", "standing", mark(), text, ...more));
}

function check({ says, state, sees }: Verdict): HTMLElement {
  const word = el("b", "", CHECK_WORDS[state]);
  if (state === "passed") return row("ok", [el("span", "offscreen", word, ": "), ...sentence(says)]);
  return row(TONES[state], sentence(says), [word, ...sentence(sees ? `: ${sees}` : "")]);
}

function stepRows({ kind, passed, checks = [], retriable }: LabStep, unread: boolean): Child[] {
  const read = unread && withIcon("down", action("read-on", undefined, "button primary", "See why"));
  if (passed && kind === "predict") return [row("paused", ["Prediction noted"], undefined, read)];
  if (passed) return [row("ok", [el("b", "", kind === "do" ? "Step passed" : "Right")], undefined, read)];
  if (kind === "diagnose") return [row("idle", ["Look around, then name the part at fault."])];
  if (kind !== "do") return [row("idle", [ASKS[kind]])];
  const again = withIcon("reset", action("retry", undefined, "button quiet", "Try this step again"));
  again.title = "The checks forget what has happened since the step began. The cluster stays as it is.";
  return [el("h4", "eyebrow", "To pass · checked as you work"), ...checks.map(check), retriable && again];
}

/** How the lab stands, which is in sight whatever is being read. unread says that an explanation is out of sight. */
export function standingRows(state: LabState, page: number, unread: boolean): Child[] {
  const { phase, doing = "", steps = [] } = state;
  const step = steps[page];
  if (phase === "preparing") return [row("busy", [el("b", "", "Setting up")], [doing])];
  if (phase === "lost") {
    const resume = action("resume", state.lab?.id, "button primary", "Rebuild the cluster and go on");
    return [row("paused", [el("b", "", "The lab is interrupted")], [doing]), resume];
  }
  if (page > reached(state)) return [row("ok", [el("b", "", "Lab complete")])];
  if (page === SITUATION && reached(state) === 0) return [row("ok", ["The lab is set up."])];
  if (step && page === reached(state)) return stepRows(step, unread);
  return [action("return", undefined, "button quiet", `Return to step ${steps.length}`)];
}
