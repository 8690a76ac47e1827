import type { Tone } from "../dom";
import { ComponentClient, ComponentEtcd, type Event, type Outcome, type Stage } from "../wire";

const LOCAL_STAGES = new Set<Stage>(["schedule", "kubelet", "proxy", "raft", "fault"]);

/** True for what a person sent, as opposed to what the cluster does about it. */
export const isOwn = (event: Event): boolean => event.component === ComponentClient && !isLocal(event);

/** True for a person's request, fault or write straight to etcd. */
export const isDeliberate = (event: Event | undefined): boolean =>
  Boolean(event && (isOwn(event) || event.fault || (event.store && event.component === ComponentEtcd)));

/** True for a step that is taken in one place, with no call to the API server. */
export const isLocal = ({ stage }: Event): boolean => LOCAL_STAGES.has(stage);

/** True for the stages of a request, from authentication to the commit. */
export const isRequestStage = (event: Event): boolean => event.stage !== "watch" && !isLocal(event);

export const isStopped = ({ outcome }: Event): boolean => outcome === "refused" || outcome === "failed";

/** True when a component acted on a stale copy: the object had changed or gone. That is routine. */
export const isStale = (event: Event): boolean =>
  isStopped(event) && !isOwn(event) && (event.code === 409 || event.code === 404);

export const outcomeTone = (outcome: Outcome): Tone =>
  outcome === "refused" || outcome === "failed" ? "bad" : outcome;

export function eventTone(event: Event): Tone {
  if (event.fault && !event.fault.healed) return "fault";
  return isStale(event) ? "retry" : outcomeTone(event.outcome);
}

/** True for the event that tells what came of a request or a step. */
export const isConclusive = (event: Event): boolean => Boolean(event.store) || isLocal(event) || isStopped(event);

/** Equal for events that do the same thing to different objects. */
export function likeness({ stage, actor, component, verb, subresource, object, kubelet }: Event): string {
  const who = actor === component && isNodeName(actor) ? "kubelet" : actor;
  return [who, verb ?? stage, subresource, kubelet?.step, object?.kind].join("|");
}

export const isNodeName = (name: string): boolean => /^(node|cp)-\d+$/.test(name);

/** Names a record: one request, a kubelet's run of steps on one pod, or any other single event. */
export function recordOf(event: Event): string {
  if (event.stage === "kubelet") return `kubelet/${event.actor}/${event.object?.uid}/${event.cause}`;
  return isLocal(event) || !event.request ? `event/${event.seq}/${event.time}` : event.request;
}

/** Milliseconds since the epoch, with the fraction that Date would drop. */
export const instant = (time: string): number => Date.parse(time) + Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`);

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
