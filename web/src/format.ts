import { type Object as ApiObject, ComponentClient, ComponentNetwork, type Event, type Traffic } from "./wire";

export function duration(micros: number): string {
  if (micros < 1000) return `${micros} µs`;
  if (micros < 1e6) return `${(micros / 1000).toFixed(micros < 1e4 ? 1 : 0)} ms`;
  return `${(micros / 1e6).toFixed(1)} s`;
}

export const cores = (milli: number): string => (milli % 1000 ? `${milli}m` : String(milli / 1000));

export function memory(bytes: number): string {
  const mebibytes = Math.round(bytes / 2 ** 20);
  return mebibytes < 1024 ? `${mebibytes}Mi` : `${Number((mebibytes / 1024).toFixed(1))}Gi`;
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;

const timeOfDay = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

export function clock(time: string): string {
  return timeOfDay.format(new Date(time));
}

/** A recording's present is the moment when it was made. */
export const present = { now: Date.now };

export function ago(time: string): string {
  const seconds = Math.max(0, Math.round((present.now() - Date.parse(time)) / 1000));
  return seconds < 120 ? `${seconds} s ago` : `${Math.round(seconds / 60)} min ago`;
}

/** Drops the template hash from a Deployment's pod: its start and end tell it apart. */
export const shortName = (name: string): string => name.replace(/-[a-z0-9]{8,10}-([a-z0-9]{5})$/, "-…$1");

export function subject(event: Event): string {
  return [event.object?.kind, shortName(event.object?.name ?? "")].filter(Boolean).join(" ");
}

/** Such as "create Deployment web" or "patch status of Pod web". */
export function action(event: Event): string {
  if (event.fault) return `${event.fault.healed ? "heal" : "break"} ${event.fault.name} ${event.fault.target}`;
  if (event.raft) return `${event.actor} is ${event.raft.role}`;
  if (event.stage === "schedule") return `schedule ${subject(event)}`;
  if (event.stage === "kubelet") return subject(event);
  if (event.stage === "proxy") return `${event.traffic ? "user traffic to" : "update rules for"} ${subject(event)}`;
  if (!event.verb && event.store) return `commit ${event.store.key}`;
  if (!event.verb && event.watch) return `announce revision ${event.watch.revision}`;
  return [event.verb, event.subresource && `${event.subresource} of`, subject(event)].filter(Boolean).join(" ");
}

export function author(event: Event): string {
  if (event.component === ComponentClient && event.client) return `${event.client} · ${event.actor}`;
  if (event.fault) return "fault";
  if (event.raft) return "Raft";
  if (event.traffic) return "built-in users";
  if (event.stage === "proxy" && event.component === ComponentNetwork) return "each node's proxy";
  return event.stage === "kubelet" ? `kubelet on ${event.actor}` : event.actor;
}

export const trafficCounts = ({ succeeded, failed }: Traffic): string => `${succeeded} ok · ${failed} failed`;

export const qualified = (namespace: string | undefined, name: string): string =>
  namespace && namespace !== "default" ? `${namespace}/${name}` : name;

/** An object as a lab points at it. */
export const objectPath = ({ kind, namespace = "", name }: ApiObject): string => `${kind}/${namespace}/${name}`;

export const reason = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The server's errors are phrases, as Go writes them. */
export function asSentence(error: unknown): string {
  const text = reason(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}

/** Such as 4:07 or 1:04:07. */
export function stopwatch(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (n: number) => String(n).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

export const hourAndMinute = (time: string | number): string =>
  new Date(time).toLocaleTimeString("en-GB", { timeStyle: "short" });
