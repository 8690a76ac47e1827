import type { FaultKind, Status } from "../wire";

/** One fault on one target. */
export type Offer = { kind: FaultKind; target: string };

export const offersOf = (kinds: FaultKind[]): Offer[] =>
  kinds.flatMap((kind) => (kind.targets ?? []).map((target) => ({ kind, target })));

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
