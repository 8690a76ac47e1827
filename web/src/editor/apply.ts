import { call } from "../api";
import { type Applied, type Checked, MaxManifest } from "../wire";

async function send<T>(path: string, text: string, signal?: AbortSignal): Promise<T> {
  const body = new Blob([text], { type: "application/yaml" });
  if (body.size > MaxManifest) throw new Error(`The text is over the limit of ${MaxManifest / 2 ** 20} MiB.`);
  return (await call(path, { method: "POST", body, signal })).json();
}

export const apply = (text: string, dryRun: boolean): Promise<Applied> =>
  send(dryRun ? "/api/dry-run" : "/api/apply", text);

export const check = (text: string, signal: AbortSignal): Promise<Checked> => send("/api/check", text, signal);
