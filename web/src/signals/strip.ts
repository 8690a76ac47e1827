import { button, el, mark, setText, type Tone } from "../dom";
import { showIfChanged } from "../side/parts";
import { svg } from "../svg";
import type { Signal, SignalLevel, Signals } from "../wire";
import { Chart, pen } from "./chart";
import { amount, describe, valuesAt } from "./words";

export const LEVELS: Record<SignalLevel, { tone: Tone; word: string }> = {
  ok: { tone: "ok", word: "OK" },
  warning: { tone: "idle", word: "Warning" },
  trouble: { tone: "bad", word: "Trouble" },
  silent: { tone: "paused", word: "Gap" },
  idle: { tone: "skipped", word: "Idle" },
};

/** One signal: its name, its chart and its verdict. It opens to a taller chart with a legend. */
export class Strip {
  readonly element: HTMLElement;
  readonly chart: Chart;
  private readonly plot = el("div", "signal-plot");
  private readonly value = el("b", "signal-value");
  private readonly word = el("span", "signal-level");
  private readonly verdict = el("span", "signal-verdict clip");
  private readonly legend = el("ul", "signal-legend");
  private times: number[] = [];

  constructor(
    private signal: Signal,
    onPoint: (seconds: number | undefined) => void,
  ) {
    const details = el(
      "div",
      "signal-details",
      el("p", "", signal.rule),
      this.legend,
      el("p", "muted", `Read from ${signal.source}.`),
    );
    const setOpen = (open: boolean) => {
      name.ariaExpanded = String(open);
      details.hidden = !open;
      if (open) this.element.scrollIntoView({ block: "nearest" });
    };
    const name = button(
      "signal-name",
      () => setOpen(Boolean(details.hidden)),
      el("b", "clip", signal.title),
      el("span", "muted clip", signal.help),
    );
    name.title = signal.rule;
    this.plot.role = "img";
    this.chart = new Chart(this.plot, onPoint);
    const reading = el("p", "signal-reading", el("span", "", this.value, mark(), this.word), this.verdict);
    this.element = el("li", "signal", name, this.plot, reading, details);
    this.element.dataset.signal = signal.id;
    setOpen(false);
  }

  show(window: Signals, signal: Signal): void {
    this.signal = signal;
    this.times = window.times ?? [];
    this.plot.ariaLabel = describe(signal, this.times);
    this.chart.show(window, signal);
  }

  /** Reads out a point of the chart, or with none the present. */
  showPoint(point: number | undefined): void {
    const { now, unit, series = [] } = this.signal;
    const values = valuesAt(this.signal, point ?? this.times.length - 1);
    const value = point === undefined ? now.value : values[0]?.value;
    const others = values.slice(1).map((one) => `${one.name} ${amount(one.value, unit)}`);
    this.chart.setCursor(point === undefined ? undefined : this.times[point]);
    this.element.dataset.level = now.level;
    this.element.dataset.tone = LEVELS[now.level].tone;
    this.element.toggleAttribute("data-past", point !== undefined);
    setText(this.value, value === undefined ? "–" : amount(value, unit));
    setText(this.word, point === undefined ? LEVELS[now.level].word : (values[0]?.name ?? "not measured"));
    setText(this.verdict, point === undefined ? now.verdict : others.join(" · "));
    this.verdict.title = this.verdict.textContent ?? "";
    showIfChanged(
      this.legend,
      ...series.map((one, i) => {
        const { token, dash } = pen(one, i);
        const line = svg("path", { d: "M0 3H22", stroke: `var(${token})`, "stroke-dasharray": dash.join(" ") });
        const known = values.find(({ name }) => name === one.name);
        const swatch = svg("svg", { viewBox: "0 0 22 6", "aria-hidden": "true" }, line);
        return el("li", "", swatch, `${one.name} `, el("b", "", known ? amount(known.value, unit) : "–"));
      }),
    );
  }
}
