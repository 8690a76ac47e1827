import { ComponentClient, ComponentNetwork, type Event, type Traffic } from "./wire";

export function duration(micros: number): string {
  if (micros < 1000) return `${micros} µs`;
  if (micros < 1e6) return `${(micros / 1000).toFixed(micros < 1e4 ? 1 : 0)} ms`;
  return `${(micros / 1e6).toFixed(1)} s`;
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;

export function clock(time: string): string {
  const date = new Date(time);
  return `${date.toLocaleTimeString("en-GB")}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}

/** Drops the template hash from a Deployment's pod: its start and end tell it apart. */
export const shortName = (name: string): string => name.replace(/-[a-z0-9]{8,10}-([a-z0-9]{5})$/, "-…$1");

export function subject(event: Event): string {
  return [event.object?.kind, shortName(event.object?.name ?? "")].filter(Boolean).join(" ");
}

/** Such as "create Deployment web" or "patch status of Pod web". */
export function action(event: Event): string {
  if (event.stage === "schedule") return `schedule ${subject(event)}`;
  if (event.stage === "kubelet") return subject(event);
  if (event.stage === "proxy") return `${event.traffic ? "user traffic to" : "update rules for"} ${subject(event)}`;
  if (!event.verb && event.store) return `commit ${event.store.key}`;
  if (!event.verb && event.watch) return `announce revision ${event.watch.revision}`;
  return [event.verb, event.subresource && `${event.subresource} of`, subject(event)].filter(Boolean).join(" ");
}

export function author(event: Event): string {
  if (event.component === ComponentClient && event.client) return `${event.client} · ${event.actor}`;
  if (event.traffic) return "built-in users";
  if (event.stage === "proxy" && event.component === ComponentNetwork) return "each node's proxy";
  return event.stage === "kubelet" ? `kubelet on ${event.actor}` : event.actor;
}

export const trafficCounts = ({ succeeded, failed }: Traffic): string => `${succeeded} ok · ${failed} failed`;

export const qualified = (namespace: string | undefined, name: string): string =>
  namespace && namespace !== "default" ? `${namespace}/${name}` : name;

export const reason = (error: unknown): string => (error instanceof Error ? error.message : String(error));
