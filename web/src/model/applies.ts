import type { Event } from "../wire";
import { group } from "./cluster";
import { instant, isConclusive, isOwn, likeness } from "./events";
import type { Frame } from "./tape";

/** Requests of a client that names no command are taken to be one if they are closer together than this. */
export const SAME_APPLY_MS = 1000;
/** Effects after so long a silence, such as a later restart, would dwarf the apply itself. */
const SILENCE_MS = 15_000;

/** The requests of one command, such as kubectl apply. */
export type Apply = { id: string; first: Event; requests: Set<string>; began: number; last: number; waits: boolean };

/** kubectl delete, drain and run, and Helm, can go on to wait for what they asked for. */
const mayWait = ({ client, verb, subresource, object }: Event): boolean =>
  client !== "kubectl" || verb === "delete" || subresource === "eviction" || object?.kind === "Pod";

/** The apply that a request belongs to. Two named commands can overlap, as in two terminals. */
function applyOf(applies: readonly Apply[], { client, command }: Event, at: number): Apply | undefined {
  if (command) return applies.findLast(({ first }) => first.command === command);
  const latest = applies.at(-1);
  if (!latest || latest.first.command || latest.first.client !== client) return undefined;
  return at - latest.last > SAME_APPLY_MS ? undefined : latest;
}

export function appliesIn(frames: readonly Frame[]): Apply[] {
  const applies: Apply[] = [];
  for (const { entry } of frames) {
    const { event } = entry;
    if (!event?.request || !isOwn(event) || event.background) continue;
    const at = instant(event.time);
    let apply = applyOf(applies, event, at);
    if (!apply) {
      if (event.stage !== "authenticate") continue;
      apply = { id: event.request, first: event, requests: new Set(), began: at, last: at, waits: false };
      applies.push(apply);
    }
    apply.waits ||= event.client !== "editor" && mayWait(event);
    apply.requests.add(event.request);
    apply.last = Math.max(apply.last, at + event.micros / 1000);
  }
  return applies;
}

/** Times are milliseconds since the apply began. */
export type Span = { record: string; last: Event; from: number; to: number };
export type Waterfall = {
  /** A lane holds the spans that do the same thing. Lanes are in order of their first. */
  lanes: Span[][];
  /** When the client was sent its last answer. */
  answered: number | undefined;
  length: number;
  /** How many events came after a long silence, and were left out. */
  late: number;
};

export function waterfallOf(frames: readonly Frame[], { requests, began }: Apply, withLate = false): Waterfall {
  const spans = new Map<string, Span>();
  let answered: number | undefined;
  let [length, late] = [0, 0];
  for (const { entry, record } of frames) {
    const { event, answer } = entry;
    if (answer && requests.has(answer.request)) answered = Math.max(answered ?? 0, instant(answer.time) - began);
    if (!event?.root || !requests.has(event.root) || event.background || event.stage === "watch") continue;
    const from = instant(event.time) - began;
    if (!withLate && from - length > SILENCE_MS) {
      late += Number(isConclusive(event));
      continue;
    }
    const key = event.kubelet ? String(event.seq) : record;
    const to = from + event.micros / 1000;
    spans.set(key, { record, last: event, from: spans.get(key)?.from ?? from, to });
    length = Math.max(length, to);
  }
  const whole = [...spans.values()].filter(({ last }) => isConclusive(last)).sort((a, b) => a.from - b.from);
  return {
    lanes: [...group(whole, ({ last }) => likeness(last)).values()],
    answered,
    late,
    length: Math.max(length, answered ?? 0),
  };
}
