import { type Child, control, el, find, patch, toned } from "./dom";
import { action, author, clock, count, duration } from "./format";
import { type Apply, appliesIn, type Span, waterfallOf } from "./model/applies";
import { eventTone, isNodeName, isOwn } from "./model/events";
import type { Tape } from "./model/tape";
import type { StageView } from "./page";
import { stageName } from "./stages";

const APPLIES_LISTED = 50;
const LANES_SHOWN = 60;
/** Spans that start within the same such share of the axis are drawn as one. */
const GRAIN = 1 / 200;

const elapsed = (ms: number): string => duration(Math.round(ms * 1000));

const caller = ({ first }: Apply): string => (first.client === "editor" ? "Apply" : first.client || "The client");

function laneLabel([span, ...others]: Span[]): [who: string, what: string] {
  const last = (span as Span).last;
  const who = isNodeName(last.actor) ? "kubelet" : isOwn(last) ? (last.client ?? last.actor) : author(last);
  if (last.kubelet) return [who, last.kubelet.step];
  return [who, action(others.length && last.object ? { ...last, object: { kind: last.object.kind } } : last)];
}

function placed(element: HTMLElement, from: number, to = from): HTMLElement {
  element.style.left = `${100 * from}%`;
  if (to > from) element.style.width = `${100 * (Math.min(to, 1) - from)}%`;
  return element;
}

function lane(spans: Span[], length: number): HTMLElement {
  const [who, what] = laneLabel(spans);
  const visible = new Map(
    spans.filter(({ from }) => from <= length).map((span) => [Math.floor(span.from / length / GRAIN), span]),
  );
  const bars = [...visible.values()].map(({ record, last, from, to }, i) => {
    const bar = toned(eventTone(last), control({ record }, isOwn(last) ? "span own" : "span"));
    bar.title =
      bar.ariaLabel = `${action(last)}: at ${elapsed(from)}, for ${elapsed(to - from)}, ending in ${stageName(last.stage)} (${last.outcome})`;
    bar.tabIndex = i ? -1 : 0;
    return placed(bar, from / length, to / length);
  });
  const label = el(
    "span",
    "lane-label clip",
    el("span", "muted", who),
    ` ${what}`,
    spans.length > 1 && el("b", "", ` × ${spans.length}`),
  );
  label.title = label.textContent;
  return el("li", "lane", label, el("span", "lane-track", ...bars));
}

function ticks(length: number): HTMLElement[] {
  const power = 10 ** Math.floor(Math.log10(length / 2));
  const step = [1, 2, 5].map((n) => n * power).find((n) => length / n <= 8) ?? power;
  return Array.from({ length: Math.ceil((0.95 * length) / step) }, (_, i) =>
    placed(el("span", "", i ? elapsed(i * step) : "0"), (i * step) / length),
  );
}

/** One apply and all that is inferred to follow from it, on an axis of real time. */
export class WaterfallView implements StageView {
  private readonly picker = find<HTMLSelectElement>("#waterfall-apply");
  private readonly zoom = find<HTMLSelectElement>("#waterfall-zoom");
  /** A request of the apply that is shown, or empty for the latest. */
  private wanted = "";
  private visible = false;
  private drawn = -1;

  constructor(private readonly tape: Tape) {
    this.picker.addEventListener("change", () => this.select(this.picker.value));
    this.zoom.addEventListener("change", () => this.select(this.wanted));
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.draw();
  }

  select(request: string): void {
    this.wanted = request;
    this.drawn = -1;
    this.draw();
  }

  draw(): void {
    if (!this.visible || this.drawn === this.tape.version) return;
    this.drawn = this.tape.version;
    const applies = appliesIn(this.tape.all);
    const chosen = applies.find(({ requests }) => requests.has(this.wanted));
    const apply = this.wanted ? chosen : applies.at(-1);
    const listed = new Set([...applies.slice(-APPLIES_LISTED).reverse(), ...(chosen ? [chosen] : [])]);
    const options = [...listed].map(({ id, first, requests }) => {
      const more = requests.size > 1 ? ` and ${requests.size - 1} more` : "";
      return new Option(`${clock(first.time).slice(0, 8)} ${first.client}: ${action(first)}${more}`, id);
    });
    patch(this.picker, new Option("The latest change", ""), ...options);
    this.picker.value = chosen?.id ?? "";
    patch(find("#waterfall"), ...(apply ? this.chart(apply) : [this.nothing()]));
  }

  private nothing(): HTMLElement {
    const [title, text] = this.wanted
      ? [
          "No apply led to this",
          "The cluster began it by itself, or the request is no longer kept. Pick another above.",
        ]
      : [
          "Nothing has been applied yet",
          "Apply a manifest, and see here how little of the work is done when kubectl returns.",
        ];
    return el("div", "empty", el("b", "", title), el("p", "", text));
  }

  private chart(apply: Apply): Child[] {
    const { lanes, answered, late, length: whole } = waterfallOf(this.tape.all, apply, this.zoom.value === "late");
    const length = Math.max(whole * 1.02, 0.1) / (Number(this.zoom.value) || 1);
    const returns = !apply.waits;
    const later = lanes.flat().filter(({ to }) => to > (answered ?? whole)).length;
    const headline =
      answered === undefined
        ? [`${caller(apply)} has no answer yet.`]
        : [
            el("b", "", `${caller(apply)} ${returns ? "returned" : "was answered"} after ${elapsed(answered)}. `),
            later
              ? `The cluster went on for another ${elapsed(whole - answered)}, in ${count(later, "step")}.`
              : late
                ? ""
                : "Nothing followed.",
            late > 0 && ` ${count(late, "step")} came after a long pause: choose “With late effects” to see them.`,
          ];
    const returned =
      answered !== undefined &&
      answered <= length &&
      placed(
        el("i", "returned", el("span", "", `${caller(apply)} ${returns ? "returns" : "is answered"}`)),
        answered / length,
      );
    if (returned) returned.classList.toggle("late", (answered ?? 0) > 0.7 * length);
    return [
      el("p", "headline", ...headline, el("span", "muted", " What follows from it is inferred.")),
      el(
        "div",
        "chart",
        el("div", "axis", ...ticks(length)),
        el("ol", "lanes", ...lanes.slice(0, LANES_SHOWN).map((spans) => lane(spans, length))),
        el("div", "overlay", returned),
      ),
      lanes.length > LANES_SHOWN && el("p", "muted", `${lanes.length - LANES_SHOWN} more lanes are not shown.`),
    ];
  }
}
