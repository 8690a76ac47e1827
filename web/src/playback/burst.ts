import { group } from "../model/cluster";
import { isConclusive, isStale, likeness } from "../model/events";
import type { Event } from "../wire";

/** Many steps that are drawn as one. event is one of the alike events that it has the most of. */
export type Burst = { event: Event; alike: number; steps: number };

/** A status report speaks for a burst only if it far outnumbers all else. */
const weight = (events: Event[]): number => events.length * (events[0]?.subresource === "status" ? 0.2 : 1);

export function burstOf(first: Event, events: readonly Event[]): Burst {
  const telling = events.filter((event) => isConclusive(event) && !isStale(event));
  const [commonest] = [...group(telling, likeness).values()].sort((a, b) => weight(b) - weight(a));
  return { event: commonest?.at(-1) ?? first, alike: commonest?.length ?? 1, steps: events.length };
}
