import { type Applied, type Failure, MaxManifest } from "./wire";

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

export function socket(path: string): WebSocket {
  return new WebSocket(`${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${path}`);
}
