import type { Tone } from "../dom";
import { ComponentClient, type Event, type Outcome } from "../wire";

/** True for what a person sent, as opposed to what the cluster does about it. */
export const isOwn = (event: Event): boolean => event.component === ComponentClient && !event.traffic;

/** True for a step that is taken in one place, with no call to the API server. */
export const isLocal = ({ stage }: Event): boolean => stage === "schedule" || stage === "kubelet" || stage === "proxy";

/** True for the stages of a request, from authentication to the commit. */
export const isRequestStage = (event: Event): boolean => event.stage !== "watch" && !isLocal(event);

export const isStopped = ({ outcome }: Event): boolean => outcome === "refused" || outcome === "failed";

/** True when a component acted on a stale copy: the object had changed or gone. That is routine. */
export const isStale = (event: Event): boolean =>
  isStopped(event) && !isOwn(event) && (event.code === 409 || event.code === 404);

export const outcomeTone = (outcome: Outcome): Tone =>
  outcome === "refused" || outcome === "failed" ? "bad" : outcome;

export const eventTone = (event: Event): Tone => (isStale(event) ? "retry" : outcomeTone(event.outcome));

const outcomeWords: Record<Outcome, string> = {
  ok: "ok",
  patched: "changed",
  skipped: "skipped",
  refused: "refused",
  failed: "failed",
};

export function outcomeWord(event: Event): string {
  if (isStale(event)) return event.code === 409 ? "normal retry" : "already gone";
  return outcomeWords[event.outcome];
}
