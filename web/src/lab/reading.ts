import type { CheckState, LabState, LabStep } from "../wire";

/** A lab is read as pages: this one, then each step by its index, then the debrief. */
export const SITUATION = -1;

export const CHECK_WORDS: Record<CheckState, string> = {
  passed: "Passed",
  "not-yet": "Not yet",
  unknown: "Could not be checked",
};

/** The index of the step that the learner has reached. */
export const reached = ({ steps = [] }: LabState): number => steps.length - 1;

export const lastPage = (state: LabState): number => reached(state) + Number(state.phase === "complete");

function isUntouched({ steps = [] }: LabState): boolean {
  const [first] = steps;
  return steps.length <= 1 && !first?.passed && !first?.hints?.length && !first?.options?.some(({ chosen }) => chosen);
}

/** The page to show when the state has changed. A reader who has gone back is left there. */
export function pageAfter(before: LabState | undefined, after: LabState, page: number): number {
  if (!before || before.lab?.id !== after.lab?.id || reached(before) === SITUATION || reached(after) < reached(before))
    return isUntouched(after) ? SITUATION : reached(after);
  if (reached(after) > reached(before) && page >= reached(before)) return reached(after);
  return Math.min(page, lastPage(after));
}

/** What a screen reader is told of a change. What a check sees changes too often to be told. */
export function news(before: LabState | undefined, after: LabState): string | undefined {
  if (!before || !after.lab) return undefined;
  if (after.phase !== before.phase && after.phase === "preparing") return "Setting up.";
  if (after.phase !== before.phase && after.phase === "lost") return `The lab is interrupted. ${after.doing ?? ""}`;
  if (before.phase === "preparing") return after.phase === "preparing" ? undefined : "The lab is set up.";
  const [old, step] = [before.steps?.at(-1), after.steps?.at(-1)];
  if (!old || !step || reached(before) !== reached(after) || old.passed) return undefined;
  if (step.passed && step.kind === "predict") return "Your prediction is noted, and will be checked.";
  if (step.passed) return "The step has passed. Its explanation follows its text.";
  const tried = ({ options = [] }: LabStep) => options.filter(({ chosen }) => chosen).length;
  if (tried(step) > tried(old)) return "That is not it. The reason follows your answer.";
  const changed = (step.checks ?? []).filter(({ state }, i) => old.checks?.[i] && old.checks[i].state !== state);
  return changed.map(({ says, state }) => `${CHECK_WORDS[state]}: ${says}.`).join(" ") || undefined;
}
