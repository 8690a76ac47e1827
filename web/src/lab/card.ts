import { type Child, el } from "../dom";
import { count } from "../format";
import { badge } from "../side/parts";
import type { LabCard } from "../wire";
import { action } from "./prose";

/** Whether its latest attempt has come some way, and not to the end. */
export const isUnderWay = ({ started, passed, steps }: LabCard): boolean => Boolean(started) && passed < steps;

export const cardFacts = ({ minutes, level, steps }: LabCard): HTMLElement =>
  el("p", "lab-facts muted", [`${minutes} min`, level, count(steps, "step")].join(" · "));

export function cardProgress(lab: LabCard): Child {
  if (isUnderWay(lab))
    return badge("idle", `${lab.passed} of ${lab.steps} passed${lab.completed ? ", done before" : ""}`);
  return lab.completed && badge("ok", "Completed");
}

export function startButton(lab: LabCard, className: string): HTMLButtonElement {
  const label = isUnderWay(lab) ? "Resume" : lab.completed ? "Do it again" : "Start";
  const start = action(isUnderWay(lab) ? "resume" : "start", lab.id, className, label);
  start.ariaLabel = `${label}: ${lab.title}`;
  start.disabled = Boolean(lab.unmet);
  return start;
}
