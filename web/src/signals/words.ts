import { duration } from "../format";
import type { Signal, SignalSeries, SignalUnit } from "../wire";

/** A series' values, with the nulls that the generated type does not tell of. */
export const valuesOf = (series: SignalSeries): (number | null)[] => series.values ?? [];

export function amount(value: number, unit: SignalUnit): string {
  switch (unit) {
    case "seconds":
      return duration(Math.round(value * 1e6)).replace(".0 ", " ");
    case "percent":
      return value > 0 && value < 0.1 ? "<0.1%" : `${Number(value.toFixed(value < 10 ? 1 : 0))}%`;
    case "per-second":
      return `${Number(value.toFixed(1))}/s`;
    case "count":
      return String(Math.round(value));
  }
}

export const timeOfDay = (seconds: number): string => new Date(seconds * 1000).toLocaleTimeString("en-GB");

/** Each series that has a value at a point, the highest first. */
export function valuesAt(signal: Signal, point: number): { name: string; value: number }[] {
  return (signal.series ?? [])
    .flatMap((series) => {
      const value = valuesOf(series)[point];
      return typeof value === "number" ? [{ name: series.name, value }] : [];
    })
    .sort((a, b) => b.value - a.value);
}

/** Says in words what a chart shows. */
export function describe(signal: Signal, times: readonly number[]): string {
  const lines = (signal.series ?? []).map((series) => {
    const all = valuesOf(series);
    const known = all.filter((value) => value !== null);
    const [low, high] = [Math.min(...known), Math.max(...known)];
    const peak = `${amount(high, signal.unit)} at ${timeOfDay(times[all.indexOf(high)] ?? 0)}`;
    const range = low === high ? `steady at ${amount(low, signal.unit)}` : `${amount(low, signal.unit)} to ${peak}`;
    const gap = all.findLastIndex((value, i) => value === null && typeof all[i - 1] === "number");
    return `${series.name}: ${range}${gap < 0 ? "" : `, with a gap from ${timeOfDay(times[gap] ?? 0)}`}.`;
  });
  return `Chart of ${signal.title}. ${lines.join(" ") || "Nothing was measured."}`;
}
