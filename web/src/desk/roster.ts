import type { Learner } from "../wire";

type Compare = (a: Learner, b: Learner) => number;

const names = new Intl.Collator(undefined, { numeric: true });
const earliest = (a?: string, b?: string): number => (a && b ? Date.parse(a) - Date.parse(b) : Number(!a) - Number(!b));

/** When the step began that a learner is working on, if there is one. */
export const stepBegan = ({ labPhase, since }: Learner): string | undefined =>
  labPhase === "complete" ? undefined : since;

/** From 0 before the first step, to one past the last when the lab is complete. */
export const position = ({ labPhase, step = 0 }: Learner): number => step + Number(labPhase === "complete");

const ORDERS: Record<string, Compare> = {
  step: (a, b) => names.compare(a.lab ?? "", b.lab ?? "") || position(a) - position(b),
  time: (a, b) => earliest(stepBegan(a), stepBegan(b)),
  hand: (a, b) => earliest(a.hand, b.hand),
};

/** By name, unless another order tells two apart. */
export const sorted = (learners: Learner[], order: string): Learner[] =>
  learners.toSorted((a, b) => ORDERS[order]?.(a, b) || names.compare(a.name, b.name));

/** Keeps the seats in the order that they had, with newcomers last. */
export function asBefore(learners: Learner[], before: Learner[]): Learner[] {
  const places = new Map(before.map(({ seat }, i) => [seat, i]));
  const place = ({ seat }: Learner) => places.get(seat) ?? places.size;
  return learners.toSorted((a, b) => place(a) - place(b));
}

/** Whom an order is for. With no seats it is for everyone, also for one who joins before it is sent. */
export type Recipients = { seats?: string[]; label: string };

const NAMED = 4;

/** A selection of all is the same as none, unless the order must name its seats. */
export function recipients(selected: Learner[], enrolled: number, mustName: boolean): Recipients {
  if (!mustName && (selected.length === 0 || selected.length === enrolled)) return { label: "everyone" };
  const shown = selected.slice(0, NAMED).map(({ name }) => `\u2068${name}\u2069`);
  if (selected.length > NAMED) shown.push(`${selected.length - NAMED} more`);
  return { seats: selected.map(({ seat }) => seat), label: new Intl.ListFormat("en-GB").format(shown) };
}
