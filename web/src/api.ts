import { base, isShared } from "./setting";
import type { Failure, Machine, Target } from "./wire";

/** Where a route of the seat on show is. Any other address stays as it is. */
export const routed = (path: string): string => (path.startsWith("/api/") ? base + path : path);

const SILENCE = isShared ? "The server does not answer." : "The playground does not answer. Is it still running?";

/** Rejects with a sentence for the learner. */
export async function call(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(routed(path), init).catch(() => {
    throw new Error(SILENCE);
  });
  if (response.ok) return response;
  const failure: Partial<Failure> = await response.json().catch(() => ({}));
  throw new Error(failure.error ?? `The playground answered with status ${response.status}.`);
}

export async function logs(component: string, previous: boolean): Promise<string> {
  return (await call(`/api/logs/${encodeURIComponent(component)}?tail=200${previous ? "&previous" : ""}`)).text();
}

/** Where questions go. A recording answers them itself. */
export const source = {
  async get(path: string, query: Record<string, string | number>): Promise<unknown> {
    const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
    return (await call(`${path}?${search}`)).json();
  },
};

export const get = <T>(path: string, query: Record<string, string | number> = {}): Promise<T> =>
  source.get(path, query) as Promise<T>;

export async function command<T = void>(path: string, value: object): Promise<T> {
  const body = new Blob([JSON.stringify(value)], { type: "application/json" });
  return (await call(path, { method: "POST", body })).json();
}

export type WorkerTask = "add" | "resize" | "remove";

export const changeWorker = (task: WorkerTask, machine: Machine): Promise<void> =>
  command(`/api/nodes/${task}`, machine);

/** Aims the user traffic at a Service, or with no target stops it. */
export const setTraffic = (target?: Target): Promise<void> => command("/api/traffic", target ?? {});

export function socket(path: string): WebSocket {
  return new WebSocket(new URL(routed(path), location.href).href.replace(/^http/, "ws"));
}
