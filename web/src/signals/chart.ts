import uPlot from "uplot";
import { colour } from "../theme";
import type { Signal, SignalSeries, Signals } from "../wire";
import { extent } from "./flags";
import { amount, timeOfDay, valuesOf } from "./words";

const HUES = ["--accent", "--change", "--cluster", "--ok", "--muted"];
const DASHES = [[], [6, 2], [2, 2], [8, 2, 2, 2]];
/** The least top of a scale that has no threshold, so that one request is not a mountain. */
const LEAST_TOP = 2;

/** A line's look. A member or node keeps its own, whichever others there are. */
export function pen(series: SignalSeries, index: number): { token: string; dash: number[] } {
  if (series.bad) return { token: valuesOf(series).some(Boolean) ? "--bad" : "--muted", dash: [] };
  const [, kind, number] = series.name.match(/^(etcd|node|cp)-(\d+)$/) ?? [];
  const n = number ? Number(number) + (kind === "cp" ? 12 : -1) : index;
  return { token: HUES[n % HUES.length] ?? "--accent", dash: DASHES[n % DASHES.length] ?? [] };
}

const rem = (): number => Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
const font = (pixels: number): string => `${Math.round(pixels)}px Inter, system-ui, sans-serif`;

/** A value between two gaps has no line, so it gets a dot. */
function loneValues(plot: uPlot, series: number): number[] {
  const values = Array.from(plot.data[series] ?? []);
  const known = (i: number) => typeof values[i] === "number";
  return [...values.keys()].filter((i) => known(i) && !known(i - 1) && !known(i + 1));
}

/** One strip on the shared time axis. Without a signal, it is the axis itself. */
export class Chart {
  private plot: uPlot | undefined;
  /** What the plot was built for: uPlot takes new data, but not new lines. */
  private names = "";
  private window: Signals | undefined;
  private signal: Signal | undefined;

  constructor(
    private readonly host: HTMLElement,
    private readonly onPoint: (seconds: number | undefined) => void,
  ) {
    new ResizeObserver(() => host.clientWidth && this.plot?.setSize(this.size())).observe(host);
    host.addEventListener("pointermove", (event) => this.onPoint(this.plot?.posToVal(event.offsetX, "x")));
    host.addEventListener("pointerleave", () => this.onPoint(undefined));
  }

  show(window: Signals, signal?: Signal): void {
    this.window = window;
    this.signal = signal;
    const series = signal?.series ?? [];
    const data: uPlot.AlignedData = [window.times ?? [], ...(series.length > 0 ? series.map(valuesOf) : [[]])];
    const names = series.map((one, i) => one.name + pen(one, i).token).join();
    if (names !== this.names) this.discard();
    this.names = names;
    if (this.plot) this.plot.setData(data);
    else this.plot = new uPlot(this.options(series), data, this.host);
  }

  /** The next show draws it anew, in the present theme. */
  discard(): void {
    this.plot?.destroy();
    this.plot = undefined;
  }

  setCursor(seconds: number | undefined): void {
    this.plot?.setCursor({ left: seconds === undefined ? -10 : this.plot.valToPos(seconds, "x"), top: 1 }, false);
  }

  private size(): { width: number; height: number } {
    return { width: Math.max(this.host.clientWidth, 1), height: Math.max(this.host.clientHeight, 1) };
  }

  private top(highest: number | null): number {
    const least = this.signal?.thresholds?.[0]?.value;
    return Math.max((highest ?? 0) * 1.1, least ? least * 1.25 : LEAST_TOP);
  }

  private options(series: SignalSeries[]): uPlot.Options {
    const isAxis = !this.signal;
    const unit = rem();
    const inks = { muted: colour("--muted"), warning: colour("--warn"), trouble: colour("--bad") };
    const [line, shade, paper] = [colour("--line"), colour("--bad-soft"), colour("--canvas")];
    const lines = series.map((one, i): uPlot.Series => {
      const { token, dash } = pen(one, i);
      const stroke = colour(token);
      const points = { show: false, size: 3, fill: stroke, filter: loneValues };
      return { stroke, width: unit / 9, dash: dash.map((n) => n * uPlot.pxRatio), points };
    });
    return {
      ...this.size(),
      padding: isAxis ? [0, 0, 0, 0] : [2, 0, 2, 0],
      legend: { show: false },
      // uPlot gets no pointer events: the view moves every cursor, since it also follows the keyboard.
      cursor: { x: !isAxis, y: false, points: { size: 6 } },
      scales: {
        x: { range: () => [this.window?.from ?? 0, this.window?.to ?? 1] },
        y: { range: (_plot, _lowest, highest) => [0, this.top(highest)] },
      },
      series: [{}, ...(lines.length > 0 ? lines : [{}])],
      axes: [
        {
          size: isAxis ? this.size().height - 1 : 0,
          gap: 2,
          space: unit * 6.5,
          incrs: [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800],
          font: font(unit * 0.85),
          stroke: inks.muted,
          grid: { stroke: line, width: 1 },
          ticks: { show: isAxis, stroke: line, width: 1, size: 3 },
          values: (plot, ticks) =>
            ticks.map((tick) => {
              const x = plot.valToPos(tick, "x");
              return isAxis && x > unit * 2.2 && x < plot.width - unit * 2.2 ? timeOfDay(tick) : "";
            }),
        },
        { show: false },
      ],
      hooks: isAxis
        ? {}
        : {
            drawClear: [(plot) => this.drawFaults(plot, shade, inks.trouble)],
            draw: [(plot) => this.drawLevels(plot, inks, paper, unit * uPlot.pxRatio)],
          },
    };
  }

  private drawFaults(plot: uPlot, shade: string, ink: string): void {
    const { window } = this;
    if (!window) return;
    const { ctx } = plot;
    const x = (seconds: number) => Math.round(((seconds - window.from) / (window.to - window.from)) * ctx.canvas.width);
    const spans = (window.faults ?? []).map((fault) => extent(fault, window));
    ctx.save();
    ctx.fillStyle = shade;
    for (const [start, end] of spans) ctx.fillRect(x(start), 0, x(end) - x(start), ctx.canvas.height);
    ctx.fillStyle = ink;
    for (const [start] of spans) ctx.fillRect(x(start), 0, uPlot.pxRatio, ctx.canvas.height);
    ctx.restore();
  }

  /** Draws the thresholds, and names them and the peak where there is room. */
  private drawLevels(plot: uPlot, inks: Record<string, string>, paper: string, unit: number): void {
    const { signal } = this;
    if (!signal) return;
    const { ctx } = plot;
    const { width, height } = ctx.canvas;
    const peak = Math.max(0, ...(signal.series ?? []).flatMap(valuesOf).filter((value) => value !== null));
    const y = (value: number) => plot.bbox.top + plot.bbox.height * (1 - value / this.top(peak));
    const shown = (signal.thresholds ?? []).filter(({ value }) => value <= this.top(peak));
    ctx.save();
    ctx.font = font(unit * 0.78);
    ctx.textAlign = "left";
    ctx.textBaseline = "top";
    let left = unit * 0.3;
    const label = (text: string, value: number, ink: string) => {
      const top = Math.max(1, Math.min(y(value) - unit * 0.4, height - unit));
      const room = ctx.measureText(text).width;
      ctx.fillStyle = paper;
      ctx.fillRect(left - 2, top - 1, room + 4, unit * 0.9);
      ctx.fillStyle = ink;
      ctx.fillText(text, left, top);
      left += room + unit * 0.7;
    };
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash([unit / 4, unit / 4]);
    for (const { value, level } of shown) {
      ctx.strokeStyle = inks[level] ?? "";
      ctx.beginPath();
      ctx.moveTo(0, Math.round(y(value)) + 0.5);
      ctx.lineTo(width, Math.round(y(value)) + 0.5);
      ctx.stroke();
    }
    for (const { value, level } of shown) label(amount(value, signal.unit), value, inks[level] ?? "");
    if (peak > (shown[0]?.value ?? 0)) label(`peak ${amount(peak, signal.unit)}`, peak, inks.muted ?? "");
    ctx.restore();
  }
}
