import { type Child, el, find, mark, type Tone, toned } from "../dom";
import { asSentence, count, hourAndMinute } from "../format";
import type { Receipt } from "../wire";

const KEPT = 50;

/** Lists what was asked for, and then how it went. It resolves to whether the server took it. */
export async function record(what: string, request: Promise<Receipt | undefined>): Promise<boolean> {
  const list = find("#receipts");
  const [item, time] = [el("li"), el("time", "muted", hourAndMinute(Date.now()))];
  const show = (tone: Tone, outcome: string, ...more: Child[]) =>
    toned(tone, item).replaceChildren(mark(), time, el("div", "", `${what}: `, el("b", "", outcome), ...more));
  show("busy", "sending…");
  list.prepend(item);
  list.children[KEPT]?.remove();
  list.parentElement?.scrollTo({ top: 0 });
  try {
    const { done, missed = [] } = (await request) ?? {};
    const reached = done || missed.length ? `done for ${count(done ?? 0, "learner")}` : "done";
    const outcome = missed.length ? `${reached}, and missed ${missed.length}` : reached;
    show(missed.length ? "bad" : "ok", outcome, ...missed.map((why) => el("p", "muted", why)));
    return true;
  } catch (error) {
    show("bad", asSentence(error));
    return false;
  }
}
