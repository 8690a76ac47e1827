import { get } from "../api";
import { el, mark, setText, toned } from "../dom";
import { count } from "../format";
import { recall, remember } from "../layout/settings";
import type { Page, StageView } from "../page";
import { Poller } from "../poller";
import { onAppearance } from "../theme";
import type { SignalLevel, Signals, Status } from "../wire";
import { Chart } from "./chart";
import { extent, Flags, nameOf } from "./flags";
import { LEVELS, Strip } from "./strip";
import { timeOfDay } from "./words";

const WINDOWS = { "1m": "1 min", "5m": "5 min", "15m": "15 min", "1h": "1 hour" };
const PAUSE_MS = 2000;

class SignalsView implements StageView {
  private readonly choice = el("select");
  private readonly summary = el("span", "clip", "Loading");
  private readonly pill = toned("busy", el("span", "pill", mark(), this.summary));
  private readonly faults = new Flags();
  private readonly moment = el("span", "signal-moment muted clip");
  private readonly list = el("ol", "signal-list");
  private readonly strips = new Map<string, Strip>();
  private readonly axis: Chart;
  private readonly poller: Poller<Signals>;
  private window: Signals | undefined;
  /** The time under the cursor, in seconds. */
  private pointed: number | undefined;

  constructor(host: HTMLElement) {
    const saved = recall("signals-window") ?? "";
    this.choice.append(...Object.entries(WINDOWS).map(([value, label]) => new Option(label, value)));
    this.choice.value = saved in WINDOWS ? saved : "5m";
    this.choice.id = "signals-window";
    this.choice.ariaLabel = "Time window";
    this.choice.addEventListener("change", () => {
      remember("signals-window", this.choice.value);
      this.poller.refresh();
    });
    this.pill.role = "status";
    this.list.addEventListener("keydown", (event) => this.step(event));
    this.list.addEventListener("focusout", () => this.point(undefined));
    const axis = el("div", "signal-axis");
    axis.ariaHidden = "true";
    this.axis = new Chart(axis, (seconds) => this.point(seconds));
    const head = el("div", "signal-head", el("div", "", this.choice, this.pill), this.faults.element, this.moment);
    const foot = el("div", "signal-foot", el("span", "muted clip", "Open a signal; ← → move the cursor."), axis);
    this.poller = new Poller(
      PAUSE_MS,
      () => get<Signals>("/api/signals", { window: this.choice.value }),
      (window) => this.show(window),
    );
    host.append(this.poller.problem, el("div", "signals", head, this.list, foot));
    onAppearance(() => {
      for (const { chart } of [...this.strips.values(), { chart: this.axis }]) chart.discard();
      if (this.window && host.checkVisibility()) this.show(this.window);
    });
  }

  setVisible(visible: boolean): void {
    this.poller.setVisible(visible);
  }

  showStatus(status: Status | undefined): void {
    this.poller.showStatus(status);
  }

  private show(window: Signals): void {
    this.window = window;
    const signals = window.signals ?? [];
    for (const signal of signals) {
      if (this.strips.has(signal.id)) continue;
      const strip = new Strip(signal, (seconds) => this.point(seconds));
      this.strips.set(signal.id, strip);
      this.list.append(strip.element);
    }
    for (const signal of signals) this.strips.get(signal.id)?.show(window, signal);
    this.axis.show(window);
    this.faults.show(window);

    const having = (level: SignalLevel) => signals.filter(({ now }) => now.level === level).length;
    const worst = (["trouble", "warning", "silent"] as const).find(having) ?? "ok";
    const words = [
      having("trouble") && `${having("trouble")} in trouble`,
      having("warning") && count(having("warning"), "warning"),
      having("silent") && count(having("silent"), "gap"),
    ];
    toned(LEVELS[worst].tone, this.pill);
    setText(this.summary, words.filter(Boolean).slice(0, 2).join(", ") || "No warnings");
    // A chart has its new scale once this task's drawing is done.
    queueMicrotask(() => this.point(this.pointed));
  }

  /** The sample nearest to a time, if one is near. */
  private nearest(seconds: number): number | undefined {
    const { times = [], from = 0, to = 0 } = this.window ?? {};
    const distances = times.map((time) => Math.abs(time - seconds));
    const least = Math.min(...distances);
    return least <= Math.max(3, (to - from) / 100) ? distances.indexOf(least) : undefined;
  }

  private point(seconds: number | undefined): void {
    this.pointed = seconds;
    const point = seconds === undefined ? undefined : this.nearest(seconds);
    const time = point === undefined ? undefined : this.window?.times?.[point];
    for (const strip of this.strips.values()) strip.showPoint(point);
    setText(this.moment, time === undefined ? "Live" : [`At ${timeOfDay(time)}`, ...this.faultsAt(time)].join(" · "));
  }

  private faultsAt(seconds: number): string[] {
    const { window } = this;
    const isNear = ([start, end]: [number, number]) => start - 2 <= seconds && seconds <= end + 2;
    return window?.faults?.filter((fault) => isNear(extent(fault, window))).map(nameOf) ?? [];
  }

  private step(event: KeyboardEvent): void {
    const times = this.window?.times ?? [];
    const stride = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!stride && (event.key !== "Escape" || this.pointed === undefined)) return;
    event.preventDefault();
    event.stopPropagation();
    const at = (this.pointed === undefined ? undefined : this.nearest(this.pointed)) ?? times.length;
    this.point(stride ? times[Math.max(0, at + stride * (event.shiftKey ? 10 : 1))] : undefined);
  }
}

export const openSignalsView = (host: HTMLElement, _page: Page): StageView => new SignalsView(host);
