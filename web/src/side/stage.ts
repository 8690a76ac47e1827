import { type Child, el, mark, toned } from "../dom";
import { count, duration } from "../format";
import { eventTone, isStopped, outcomeTone, outcomeWord } from "../model/events";
import { stageName } from "../stages";
import type { Event, Plugin, Rule } from "../wire";
import { patchDifference } from "./diff";
import { badge, code, facts, fold, listing, muted, note } from "./parts";
import { placementTable } from "./placement";

const WITHOUT_RBAC =
  "No RBAC rule was used. The Node authorizer lets a kubelet write its own node and pods, and system:masters may do anything. Neither gives a reason.";

function pluginRow(plugin: Plugin): HTMLElement {
  const head = [badge(outcomeTone(plugin.outcome), plugin.name), el("span", "took", duration(plugin.micros))];
  return el(
    "div",
    "plugin",
    el("div", "line", ...head),
    note(outcomeTone(plugin.outcome), plugin.message),
    plugin.patch && patchDifference(plugin.patch),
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

function ruleRows({ apiGroups, resources, verbs, names }: Rule, { outcome, object }: Event): Child[] {
  const fields = Object.entries({ apiGroups, resources, resourceNames: names, verbs }).filter(([, values]) => values);
  const text = fields.map(([name, values]) => `${name}: [${values?.map((value) => JSON.stringify(value)).join(", ")}]`);
  const where = object?.namespace ? `in the namespace ${object.namespace}` : "for the whole cluster";
  return [
    muted(outcome === "ok" ? "The rule in that role:" : `No role that is bound to this user ${where} has this rule:`),
    listing("rule", text.join("\n")),
  ];
}

/** One stage of a record, with everything that was observed there. */
export function stageRow(event: Event): HTMLElement {
  const { user, flow, store, watch, kubelet, traffic, raft, fault, rule } = event;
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
      !raft && !fault && el("span", "took", `${outcome} · ${duration(event.micros)}`),
    ),
    el("p", "", event.summary),
    stopped && !said && note(eventTone(event), event.message),
    facts(
      ["User", code(user?.name)],
      ["Groups", code(user?.groups?.join(", "))],
      ["Flow schema", code(flow?.schema)],
      ["Priority", code(flow?.level)],
      [event.stage === "authorize" ? "Reason" : "Message", !stopped && !event.placement && event.message],
      ["Key", code(store?.key)],
      ["Revision", store?.revision ? `${store.revision}${store.deleted ? " (key deleted)" : ""}` : undefined],
      ["Sent to", watch && (watch.receivers?.join(", ") || "no one")],
      ["Container", code(kubelet?.container)],
      ["Runtime", kubelet?.simulated && "simulated"],
      ["Request", code(traffic && `GET ${traffic.target.service}:${traffic.target.port}${traffic.target.path}`)],
      ["Succeeded", traffic && String(traffic.succeeded)],
      ["Failed", traffic && String(traffic.failed)],
      ["Term", raft && String(raft.term)],
      ["Leader", raft?.leader],
      ...Object.entries(fault?.options ?? {}).map(([name, value]): [string, Child] => [name, code(value)]),
    ),
    ...(rule ? ruleRows(rule, event) : []),
    event.stage === "authorize" && !stopped && !event.message && muted(WITHOUT_RBAC),
    ...plugins(event.plugins ?? []),
    ...placementTable(event),
  );
  return toned(eventTone(event), row);
}
