import { el } from "../dom";
import type { FaultKind, Status } from "../wire";

/** One fault on one target. */
export type Offer = { kind: FaultKind; target: string };

export const offersOf = (kinds: FaultKind[]): Offer[] =>
  kinds.flatMap((kind) => (kind.targets ?? []).map((target) => ({ kind, target })));

/** A worker shows a node's fault best, and does not take the control plane with it. */
export const likeliest = (offers: Offer[]): Offer =>
  offers.find(({ kind, target }) => kind.layer === "Node" && target.startsWith("node-")) ?? (offers[0] as Offer);

/** One option for each fault, by layer. Its value is what offersNamed takes. */
export function faultOptions(offers: Offer[]): HTMLOptGroupElement[] {
  return [...groupBy(offers, ({ kind }) => kind.layer)].map(([label, group]) => {
    const names = [...new Set(group.map(({ kind }) => kind.name))];
    return Object.assign(el("optgroup", "", ...names.map((name) => new Option(name, `${label}/${name}`))), { label });
  });
}

export const offersNamed = (offers: Offer[], value: string): Offer[] =>
  offers.filter(({ kind }) => `${kind.layer}/${kind.name}` === value);

/** Keeps the order in which each key first appears. */
export function groupBy<T>(items: T[], key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return groups;
}

/** Whether a fault reaches a component or node: by name, or through what it is a part of. */
export function reaches({ kind, target }: Offer, name: string, status: Status | undefined): boolean {
  if (target === name) return true;
  if (kind.layer === "Zone") return status?.nodes?.some((node) => node.name === name && node.zone === target) ?? false;
  const program = status?.components?.find((component) => component.name === name)?.program;
  if (kind.layer === "Component" || !program) return false;
  return target === program || (program === "kube-apiserver" && target.startsWith("apiserver"));
}

const quoted = (word: string): string => (/^[\w,./:=%-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** The command that does the same. Options at their defaults are left out. */
export function commandLine({ kind, target }: Offer, values: Record<string, string>): string {
  const flags = (kind.options ?? []).flatMap((option) => {
    const value = values[option.name];
    return value && value !== option.default ? [`--${option.name}`, value] : [];
  });
  return ["playground", "break", kind.name, target, ...flags].map(quoted).join(" ");
}
