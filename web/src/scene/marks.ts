import { el, mark, type Tone, toned } from "../dom";
import { type Cluster, group } from "../model/cluster";
import { ComponentAPIServer, type Fault, type Steps } from "../wire";
import type { Layout } from "./layout";

/** Replaces the flags of one kind, each on the top edge of its card. */
function flag(kind: string, tone: Tone, flags: Iterable<[card: HTMLElement | undefined, text: string]>): void {
  for (const old of document.querySelectorAll(`#scene .flag.${kind}`)) old.remove();
  for (const [card, text] of flags) {
    const element = toned(tone, el("span", `flag ${kind}`, mark(), el("span", "clip", text)));
    element.title = `${kind === "fault" ? "Fault: " : ""}${text}`;
    card?.append(element);
  }
}

/** A fault on a zone marks its nodes, and one on anything that is not drawn marks the API server. */
export function markFaults(faults: readonly Fault[], cluster: Cluster, layout: Layout): void {
  const names = new Map<HTMLElement | undefined, Set<string>>();
  for (const { name, target } of faults) {
    const inZone = cluster.nodes().filter(({ node }) => node?.zone === target);
    for (const place of inZone.length ? inZone.map((node) => node.name) : [target]) {
      const card = layout.place(place) ?? layout.place(ComponentAPIServer);
      names.set(card, (names.get(card) ?? new Set<string>()).add(name));
    }
  }
  flag(
    "fault",
    "fault",
    [...names].map(([card, all]) => [card, [...all].join(", ")]),
  );
}

export function markHeld({ held = [], waiting = 0 }: Steps, layout: Layout): void {
  const more = waiting > held.length ? "+" : "";
  flag(
    "held",
    "paused",
    [...group(held, ({ component }) => component)].map(([name, all]) => [
      layout.place(name),
      `${all.length}${more} held`,
    ]),
  );
}
