import { type Child, el, find, patch, setText, type Tone, tagged, toned } from "../dom";
import { count, hourAndMinute, stopwatch } from "../format";
import { badge } from "../side/parts";
import type { Learner, Phase } from "../wire";
import { position, stepBegan } from "./roster";
import { labTitle, plain, since } from "./school";

/** A step that has lasted this long is marked, and an error this old is greyed. */
const LONG_MS = 5 * 60_000;

const PHASES: Partial<Record<Phase, [Tone, string]>> = {
  starting: ["busy", "Starting"],
  down: ["bad", "Down"],
  asleep: ["paused", "Asleep"],
  queued: ["idle", "In the queue"],
};

/** Cut to its cell, with the whole of it as a tooltip. */
const cut = (className: string, text: string): HTMLElement =>
  Object.assign(el("div", className, el("bdi", "", text)), { title: text });

function who({ name, phase, present, hand, completed }: Learner): Child[] {
  const state = PHASES[phase] ?? (present ? undefined : (["skipped", "Page closed"] as const));
  const raised = hand && toned("idle", tagged(el("span", "pill", "Hand"), { icon: "hand" }));
  const below = state ? badge(state[0], state[1]) : completed ? `${count(completed, "lab")} done` : "Here";
  return [el("div", "named", cut("name clip", name), raised), el("div", "below", below)];
}

export function stepName({ labPhase, step, stepTitle = "" }: Learner): string {
  if (labPhase === "complete") return "Complete";
  return step ? `${step}. ${plain(stepTitle)}` : "Setting up";
}

function where(learner: Learner): Child[] {
  const { lab, labPhase, steps = 0 } = learner;
  if (!lab) return [el("span", "muted", "Free play")];
  const at = position(learner);
  const pips = Array.from({ length: steps }, (_, i) => el("i", i + 1 < at ? "past" : i + 1 === at ? "now" : ""));
  const state = labPhase === "lost" ? "Interrupted · " : labPhase === "preparing" && at > 0 ? "Setting up · " : "";
  return [
    cut("clip", stepName(learner)),
    el("div", "below", el("span", "pips", ...pips), cut("clip", state + labTitle(lab))),
  ];
}

export function createRow({ seat, name }: Learner): HTMLElement {
  const box = Object.assign(el("input"), { type: "checkbox", ariaLabel: `Select ${name}`, tabIndex: -1 });
  const watch = Object.assign(el("a", "link", "Watch"), {
    href: `/watch/${encodeURIComponent(seat)}/`,
    target: "_blank",
    ariaLabel: `Watch ${name}`,
    tabIndex: -1,
  });
  const cells = ["where", "since", "hints", "faults", "error"].map((column) => el("td", column));
  const header = Object.assign(el("th", "who"), { scope: "row" });
  return tagged(el("tr", "", el("td", "pick", box), header, ...cells, el("td", "look", watch)), { seat });
}

const drawn = new WeakMap<HTMLElement, string>();

/** Touches only what has changed, since a class has hundreds of rows and most stand still. */
export function updateRow(row: HTMLElement, learner: Learner): void {
  const { error, errorAt, faults = [] } = learner.activity;
  const began = stepBegan(learner);
  setText(find(".since", row), began ? stopwatch(since(began)) : "");
  row.classList.toggle("stuck", began !== undefined && since(began) > LONG_MS);
  row.classList.toggle("old-error", errorAt !== undefined && since(errorAt) > LONG_MS);
  const content = JSON.stringify(learner);
  if (drawn.get(row) === content) return;
  drawn.set(row, content);
  patch(find(".who", row), ...who(learner));
  patch(find(".where", row), ...where(learner));
  setText(find(".hints", row), learner.hints ? String(learner.hints) : "");
  patch(find(".faults", row), faults.length > 0 && cut("lines", faults.join(", ")));
  patch(find(".error", row), error && cut("lines", errorAt ? `${hourAndMinute(errorAt)} ${error}` : error));
}
