import { call } from "../api";
import { type Applied, MaxManifest } from "../wire";

export async function apply(text: string): Promise<Applied> {
  const body = new Blob([text], { type: "application/yaml" });
  if (body.size > MaxManifest) throw new Error(`The text is over the limit of ${MaxManifest / 2 ** 20} MiB.`);
  return (await call("/api/apply", { method: "POST", body })).json();
}
