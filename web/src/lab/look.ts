import { find } from "../dom";
import type { Workbench } from "../workbench";
import { placeSelector } from "./places";
import { Rings } from "./rings";

/** What gets the ring, and what must be open for it to be seen. */
type Sight = { selector: string; view?: string; innerTab?: string; pane?: "dock" | "timeline" };

const tab = (view: string): Sight => ({ selector: `.top-bar [data-view="${view}"]`, view });
const drawn = (selector: string): Sight => ({ selector, view: "cluster" });

const SIGHTS: Record<string, Sight> = {
  waiting: drawn("#scene .shelf.waiting"),
  workloads: drawn("#scene .shelf.workloads"),
  waterfall: tab("waterfall"),
  keys: { ...tab("etcd"), innerTab: "keys" },
  raft: { ...tab("etcd"), innerTab: "raft" },
  signals: tab("signals"),
  timeline: { selector: "#toggle-timeline", pane: "timeline" },
  editor: { selector: "#dock .editor", pane: "dock" },
  terminal: { selector: "#dock .console", pane: "dock" },
  "step-mode": { selector: "#step-mode" },
};

/** Where the objects of a kind are drawn. All others are only in etcd. */
const HOMES: [kinds: RegExp, selector: string][] = [
  [/^Pod$/, "#workers"],
  [/^(Deployment|ReplicaSet|StatefulSet|DaemonSet|Job|CronJob)$/, "#scene .shelf.workloads"],
  [/^(Service|EndpointSlice)$/, "#scene .shelf.services"],
];

function sightOf(target: string): Sight {
  const [kind = "", , name] = target.split("/");
  if (name === undefined)
    return SIGHTS[target] ?? drawn(`${placeSelector(target)}, #scene [data-gate="${CSS.escape(target)}"]`);
  if (kind === "Node") return drawn(`#scene .node[data-place^="${CSS.escape(name)}"], ${name ? "" : "#scene .node"}`);
  const objects = `[data-object^="${CSS.escape(target)}"]`;
  const home = HOMES.find(([kinds]) => kinds.test(kind))?.[1] ?? placeSelector("etcd");
  // While there is no such object, the ring is where it would be.
  return drawn(`#scene ${objects}, #scene:not(:has(${objects})) ${home.replace("#scene ", "")}`);
}

/** Points at parts of the page, until it is told to point elsewhere. It never moves the focus. */
export class Look {
  private readonly rings = new Rings("--look-ring");
  private openedTimeline = false;

  constructor(private readonly workbench: Workbench) {}

  /** The first target that needs a view decides which is shown. */
  at(targets: readonly string[]): void {
    const { panes, views } = this.workbench;
    const sights = targets.map(sightOf);
    const { view, innerTab } = sights.find((sight) => sight.view) ?? {};
    if (view) views.show(view, innerTab);
    if (sights.some(({ pane }) => pane === "dock")) panes.set("dock", true);
    if (sights.some(({ pane }) => pane === "timeline") && !panes.isOpen("timeline")) {
      this.openedTimeline = true;
      this.workbench.setTimeline(true);
    }
    const selectors = sights.map(({ selector }) => selector);
    this.rings.show(selectors);
    for (const element of document.querySelectorAll(`:is(${selectors.join()})`)) pulse(element);
  }

  /** As at, for a link. An object that the picture does not draw opens in the inspector. */
  follow(target: string): void {
    this.at([target]);
    const [kind = "", namespace, name] = target.split("/");
    if (name && kind !== "Node" && !HOMES.some(([kinds]) => kinds.test(kind)))
      this.workbench.showObject({ kind, namespace, name });
  }

  /** Takes back the rings, and the room that the timeline took from the picture. */
  clear(): void {
    this.rings.show([]);
    if (this.openedTimeline) this.workbench.setTimeline(false);
    this.openedTimeline = false;
  }
}

function pulse(element: Element): void {
  const shelf = element.closest(".shelf-list");
  if (shelf && element instanceof HTMLElement) shelf.scrollTop = element.offsetTop - find(".item", shelf).offsetTop;
  if (document.documentElement.dataset.motion || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  element.animate([{ boxShadow: "0 0 0 0 var(--look)" }, { boxShadow: "0 0 0 14px transparent" }], {
    duration: 1100,
    iterations: 2,
    easing: "ease-out",
  });
}
