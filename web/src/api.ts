import { type Applied, type Failure, type Machine, MaxManifest, type Target } from "./wire";

/** Rejects with a sentence for the learner. */
async function call(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch(() => {
    throw new Error("The playground does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const failure: Partial<Failure> = await response.json().catch(() => ({}));
  throw new Error(failure.error ?? `The playground answered with status ${response.status}.`);
}

export async function apply(text: string): Promise<Applied> {
  const body = new Blob([text], { type: "application/yaml" });
  if (body.size > MaxManifest) throw new Error(`The text is over the limit of ${MaxManifest / 2 ** 20} MiB.`);
  return (await call("/api/apply", { method: "POST", body })).json();
}

export async function logs(component: string): Promise<string> {
  return (await call(`/api/logs/${encodeURIComponent(component)}?tail=200`)).text();
}

export async function reset(): Promise<void> {
  await call("/api/reset", { method: "POST" });
}

async function command(path: string, value: object): Promise<void> {
  await call(path, { method: "POST", body: new Blob([JSON.stringify(value)], { type: "application/json" }) });
}

export type WorkerTask = "add" | "resize" | "remove";

export const changeWorker = (task: WorkerTask, machine: Machine): Promise<void> =>
  command(`/api/nodes/${task}`, machine);

/** Aims the user traffic at a Service, or with no target stops it. */
export const setTraffic = (target?: Target): Promise<void> => command("/api/traffic", target ?? {});

export function socket(path: string): WebSocket {
  return new WebSocket(`${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${path}`);
}
