import { button, type Child, el, mark, toned } from "../dom";
import { action, author, clock, count, duration } from "../format";
import { eventTone, isStopped, outcomeTone, outcomeWord } from "../model/events";
import type { Group, Trace } from "../model/trace";
import { stageName } from "../stages";
import type { Event, NodeVerdict, PatchOp, Placement, Plugin } from "../wire";
import { badge, code, facts, fold, note } from "./parts";

/** A value up to this long reads better on one line. */
const SHORT_VALUE = 60;

function patchRow({ op, path, value }: PatchOp): HTMLElement {
  const compact = JSON.stringify(value) ?? "";
  const text = compact.length > SHORT_VALUE ? JSON.stringify(value, null, 1) : compact;
  return el("pre", "patch", el("b", "", `${op} ${path}`), text);
}

function pluginRow(plugin: Plugin): HTMLElement {
  const head = [badge(outcomeTone(plugin.outcome), plugin.name), el("span", "took", duration(plugin.micros))];
  return el(
    "div",
    "plugin",
    el("div", "line", ...head),
    note(outcomeTone(plugin.outcome), plugin.message),
    ...(plugin.patch ?? []).map(patchRow),
  );
}

function plugins(all: Plugin[]): Child[] {
  const acted = all.filter(({ outcome }) => outcome !== "ok");
  const passed = all.filter(({ outcome }) => outcome === "ok");
  return [
    ...acted.map(pluginRow),
    passed.length > 0 && fold([`${count(passed.length, "plugin")} let it pass`], ...passed.map(pluginRow)),
  ];
}

function verdictRow(verdict: NodeVerdict, chosen: boolean): HTMLElement {
  const name = badge(outcomeTone(verdict.outcome), chosen ? `${verdict.name} (chosen)` : verdict.name);
  if (verdict.outcome !== "ok") {
    return el(
      "div",
      "rejection",
      el("div", "line", name, el("span", "took", verdict.plugin)),
      el("p", "muted", verdict.reason),
    );
  }
  if (!verdict.scores?.length) return el("div", "line", name, el("span", "took", "fits, not scored"));
  const scores = verdict.scores.map(({ plugin, score }) =>
    el("div", "line", plugin, el("span", "took", String(score))),
  );
  const row = fold([name, el("span", "took", `score ${verdict.total ?? 0}`)], ...scores);
  row.toggleAttribute("open", chosen);
  return row;
}

function verdicts({ node, nodes }: Placement): HTMLElement[] {
  const rank = (verdict: NodeVerdict) => (verdict.outcome === "ok" ? (verdict.total ?? 0) : -1);
  return (nodes ?? [])
    .toSorted((a, b) => rank(b) - rank(a))
    .map((verdict) => verdictRow(verdict, verdict.name === node));
}

/** One stage of a record, with everything that was observed there. */
export function stageRow(event: Event): HTMLElement {
  const { user, flow, store, watch, placement, kubelet, traffic } = event;
  const stopped = isStopped(event);
  const outcome = [outcomeWord(event), event.code].filter(Boolean).join(" ");
  const title = kubelet ? `${stageName(event.stage)}: ${kubelet.step}` : stageName(event.stage);
  const said = event.plugins?.some(({ message }) => message && event.message?.includes(message));
  const row = el(
    "li",
    "stage",
    el(
      "div",
      "line",
      mark(),
      el("b", "", traffic ? "User traffic" : title),
      el("span", "took", `${outcome} · ${duration(event.micros)}`),
    ),
    el("p", "", event.summary),
    stopped && !said && note(eventTone(event), event.message),
    facts(
      ["User", code(user?.name)],
      ["Groups", code(user?.groups?.join(", "))],
      ["Flow schema", code(flow?.schema)],
      ["Priority", code(flow?.level)],
      [event.stage === "authorize" ? "Reason" : "Message", !stopped && event.message],
      ["Key", code(store?.key)],
      ["Revision", store?.revision ? `${store.revision}${store.deleted ? " (key deleted)" : ""}` : undefined],
      ["Sent to", watch && (watch.receivers?.join(", ") || "no one")],
      ["Container", code(kubelet?.container)],
      ["Runtime", kubelet?.simulated && "simulated"],
      ["Request", code(traffic && `GET ${traffic.target.service}:${traffic.target.port}${traffic.target.path}`)],
      ["Succeeded", traffic && String(traffic.succeeded)],
      ["Failed", traffic && String(traffic.failed)],
    ),
    ...plugins(event.plugins ?? []),
    ...(placement ? verdicts(placement) : []),
  );
  return toned(eventTone(event), row);
}

/** What a group is about, and what led to it. */
export function recordHead({ id, first }: Group, trace: Trace, open: (group: Group) => void): HTMLElement {
  const link = (request: string | undefined): Child => {
    if (!request || request === id) return undefined;
    const group = trace.get(request);
    if (!group) return "a request that is no longer listed";
    return button("link", () => open(group), action(group.first));
  };
  const { object } = first;
  const cause = link(first.cause);
  return el(
    "div",
    "record-head",
    facts(
      ["By", author(first)],
      [object?.kind ?? "Object", code([object?.namespace, object?.name].filter(Boolean).join("/"))],
      ["Time", clock(first.time)],
      ["Audit ID", code(first.request)],
      ["Caused by", cause],
      ["Began with", first.root !== first.cause && link(first.root)],
    ),
    cause && el("p", "muted", "Causes are inferred from owners, actors and watch deliveries."),
  );
}
