import type { Event } from "../wire";
import { isOwn } from "./events";

/** One request, one scheduling attempt, one proxy event, or a kubelet's run of steps on one pod. */
export type Group = { id: string; first: Event; events: Event[] };

/** Each kind has a bound of its own, so that a busy cluster does not push out what the learner sent. */
export const KEPT = { own: 100, cluster: 300, background: 200 };
export const EVENTS_PER_GROUP = 60;

type Kind = keyof typeof KEPT;

function kindOf(event: Event): Kind {
  if (event.background) return "background";
  return isOwn(event) ? "own" : "cluster";
}

export function groupId(event: Event): string {
  if (event.stage === "kubelet") return `kubelet/${event.actor}/${event.object?.uid}/${event.cause}`;
  if (event.stage === "schedule" || event.stage === "proxy" || !event.request) return `event/${event.seq}`;
  return event.request;
}

/** The recent events, grouped and bounded. */
export class Trace {
  /** True when events before the oldest group were missed. */
  gap = false;
  private readonly groups = new Map<string, Group>();
  private order: Record<Kind, string[]> = { own: [], cluster: [], background: [] };

  replace(events: readonly Event[], gap: boolean): void {
    this.gap = gap;
    this.groups.clear();
    this.order = { own: [], cluster: [], background: [] };
    for (const event of events) this.add(event);
  }

  add(event: Event): void {
    const id = groupId(event);
    const group = this.groups.get(id);
    if (group) {
      group.events.push(event);
      if (group.events.length > EVENTS_PER_GROUP) group.events.shift();
      return;
    }
    this.groups.set(id, { id, first: event, events: [event] });
    const kind = kindOf(event);
    const order = this.order[kind];
    order.push(id);
    for (const old of order.splice(0, order.length - KEPT[kind])) this.groups.delete(old);
  }

  get(id: string): Group | undefined {
    return this.groups.get(id);
  }

  /** Oldest first. */
  list(background: boolean): Group[] {
    return [...this.groups.values()].filter((group) => background || !group.first.background);
  }
}

/** The event that says how a group has ended so far. */
export function ending(group: Group): Event {
  return group.events.findLast((event) => event.stage !== "watch") ?? group.first;
}
