import { type Child, el, mark, type Tone, tagged, toned } from "../dom";
import { isViewer } from "../setting";
import { badge, fold, muted } from "../side/parts";
import type { LabOption, LabState, LabStep, StepKind } from "../wire";
import { cardFacts, startButton } from "./card";
import { placeName } from "./places";
import { action, phrase, prose, sentence, withIcon } from "./prose";
import { reached, SITUATION } from "./reading";

const KINDS: Record<StepKind, string> = { do: "Do", predict: "Predict", quiz: "Quiz", diagnose: "Diagnose" };

/** A part of a page. Its ID stays the same through every update. */
function part(id: string, className: string, ...children: Child[]): HTMLElement | undefined {
  return children.some(Boolean) ? Object.assign(el("section", className, ...children), { id: `lab-${id}` }) : undefined;
}

function heading(label: string, title: string, extra?: Child): HTMLElement | undefined {
  const h3 = Object.assign(el("h3", "", ...sentence(title)), { tabIndex: -1 });
  return part("heading", "lab-heading", el("div", "line", el("span", "eyebrow", label), extra), h3);
}

const subheading = (text: string): HTMLElement => el("h4", "eyebrow", text);

/** The parts of a page, in order. */
export function pageParts(state: LabState, page: number): HTMLElement[] {
  const step = state.steps?.[page];
  let parts = page === SITUATION ? situation(state) : debrief(state);
  if (step) parts = stepParts(state, step, state.phase === "active" && page === reached(state) && !step.passed);
  return parts.filter((element) => element !== undefined);
}

function situation({ lab, situation }: LabState) {
  return [
    heading("The situation", lab?.title ?? ""),
    part("text", "", lab && cardFacts(lab), prose(situation) || muted(lab?.summary ?? "")),
  ];
}

function stepParts(state: LabState, step: LabStep, open: boolean) {
  const { kind, hints = [], look = [] } = step;
  const show = look.length > 0 && withIcon("eye", action("look-again", undefined, "button quiet", "Show me where"));
  return [
    heading(KINDS[kind], step.title, show),
    part("text", "", prose(step.text)),
    kind === "diagnose" ? diagnoses(step) : options(step, open),
    ...hints.map(({ text }, i) => part(`hint-${i}`, "aside help-given", subheading(`Hint ${i + 1}`), prose(text))),
    step.solution && part("solution", "aside help-given", subheading("Solution"), prose(step.solution)),
    step.passed ? outcome(state, step) : undefined,
  ];
}

function standing({ chosen, judged, right }: LabOption, kind: StepKind): [Tone, string] | undefined {
  const yours = kind === "predict" ? "Your prediction" : "Your answer";
  if (!judged) return chosen ? ["paused", yours] : undefined;
  if (right) return ["ok", chosen ? `${yours}: right` : kind === "predict" ? "What happened" : "Also right"];
  return chosen ? ["bad", `${yours}: not right`] : undefined;
}

/** An option with its standing, and the reason for that. */
function answer(option: LabOption, kind: StepKind, label: HTMLElement): HTMLElement {
  const stands = standing(option, kind);
  if (!stands)
    return el("li", "option", label, option.judged && el("div", "option-why", fold(["Why not"], prose(option.why))));
  return toned(stands[0], el("li", "option", label, el("div", "option-why", badge(...stands), prose(option.why))));
}

function options({ kind, options = [], passed }: LabStep, open: boolean) {
  const items = options.map((option, i) => {
    const letter = el("span", "letter", String.fromCharCode(65 + i));
    const choice = action("answer", i, "option-text", letter, el("span", "", ...phrase(option.text)));
    choice.ariaDisabled = String(!open || isViewer || Boolean(option.chosen));
    return answer(option, kind, choice);
  });
  const waits = kind === "predict" && passed && !options.some(({ judged }) => judged);
  return part(
    "options",
    "",
    items.length > 0 && el("ol", "options", ...items),
    waits && muted("Noted. Your prediction will be checked against what the cluster does."),
  );
}

function diagnoses({ options = [] }: LabStep) {
  const tried = options.map((option) => {
    const { place = "" } = option;
    return tagged(answer(option, "diagnose", el("b", "option-text", placeName(place))), { placeTried: place });
  });
  return part("options", "", tried.length > 0 && el("ol", "options", ...tried));
}

function prediction({ title, options = [], why }: LabStep): Child {
  const chosen = options.find((option) => option.chosen);
  if (!chosen?.judged) return undefined;
  const told = (label: string, { text, why }: LabOption) => [
    el("p", "told", el("span", "muted", label), el("b", "", ...phrase(text))),
    prose(why),
  ];
  const happened = chosen.right ? [] : options.filter(({ right }) => right);
  return toned(
    chosen.right ? "ok" : "patched",
    el(
      "div",
      "prediction",
      el("b", "badge", mark(), chosen.right ? "You predicted it" : "It went differently"),
      el("p", "muted", ...sentence(title)),
      ...told("You predicted: ", chosen),
      ...happened.flatMap((option) => told("What happened: ", option)),
      prose(why),
    ),
  );
}

function facts(all: string[] = []): Child[] {
  const items = all.map((fact) => el("li", "", ...sentence(fact)));
  return items.length ? [subheading("In your cluster"), el("div", "prose", el("ul", "", ...items))] : [];
}

function outcome({ steps = [] }: LabState, { why, wrong = [], reveals = [], ...step }: LabStep) {
  return part(
    "outcome",
    "lab-outcome",
    ...reveals.map((i) => steps[i] && prediction(steps[i])),
    Boolean(why?.length) && subheading("Why"),
    prose(why),
    ...facts(step.facts),
    wrong.length > 0 && subheading("Tempting, but wrong"),
    ...wrong.map(({ title = "", text }) => fold(sentence(title), prose(text))),
  );
}

function debrief({ lab, steps = [], debrief = [], next }: LabState) {
  const predictions = steps.filter(({ kind }) => kind === "predict").map(prediction);
  const all = action("catalogue", undefined, "button", "All labs");
  // The learner's own facts belong with the first section, which tells what happened.
  const second = debrief.findIndex(({ kind }, i) => i > 0 && kind === "heading");
  const cut = second < 0 ? debrief.length : second;
  return [
    heading("Debrief", lab?.title ?? ""),
    part("text", "", prose(debrief.slice(0, cut))),
    part("facts", "aside", ...facts(steps.flatMap((step) => step.facts ?? []))),
    part("advice", "", prose(debrief.slice(cut))),
    part("predictions", "", predictions.some(Boolean) && subheading("Your predictions"), ...predictions),
    part(
      "suggestion",
      "aside suggestion",
      subheading(next ? "Next lab" : "No lab is left to suggest"),
      next && tagged(el("b", "", ...sentence(next.title)), { lab: next.id }),
      next && el("p", "", ...sentence(next.summary)),
      next && cardFacts(next),
      el("div", "buttons", next && startButton(next, "button primary"), all),
    ),
  ];
}
