import { el, find, KeyedList } from "../dom";
import { count } from "../format";
import type { Cluster } from "../model/cluster";
import type { Object as ApiObject } from "../wire";
import { showHealth } from "./components";
import { PodGrid } from "./pods";

/** The nodes with their pods, and the pods that have no node. */
export class Nodes {
  private readonly grids = new WeakMap<HTMLElement, PodGrid>();
  private readonly workers = this.list("#workers");
  private readonly masters = this.list("#masters");
  private readonly waiting = new PodGrid(find("#waiting"), { columns: 4, rows: 1 }, { columns: 30, rows: 2 });
  private pods = new Map<string, ApiObject[]>();
  private names = "";

  /** Reports whether cards came or went. */
  render(cluster: Cluster): boolean {
    const nodes = cluster.nodes();
    this.pods = cluster.podsByNode();
    this.workers.render(nodes.filter(({ node }) => !node?.controlPlane));
    this.masters.render(nodes.filter(({ node }) => node?.controlPlane));
    this.waiting.render(this.pods.get("") ?? []);

    const before = this.names;
    this.names = nodes.map(({ name, node }) => `${name}/${node?.controlPlane}`).join();
    return this.names !== before;
  }

  private list(selector: string): KeyedList<ApiObject> {
    return new KeyedList(
      find(selector),
      ({ name }) => name,
      (object) => this.create(object),
      (card, object) => this.update(card, object),
    );
  }

  private create({ name, node }: ApiObject): HTMLElement {
    const title = el("button", "card-title", el("span", "clip", name), el("span", "health"));
    title.type = "button";
    title.dataset.inspect = name;
    const pods = el("div", "pods");
    const card = el("div", "node", title, el("span", "activity"), pods);
    card.dataset.place = name;
    if (node?.controlPlane) {
      this.grids.set(card, new PodGrid(pods, { columns: 0, rows: 0 }, { columns: 6, rows: 1 }));
      return card;
    }
    card.classList.add("card");
    card.dataset.wire = "top";
    this.grids.set(card, new PodGrid(pods, { columns: 1, rows: 3 }, { columns: 8, rows: 5 }));
    return card;
  }

  private update(card: HTMLElement, { name, node }: ApiObject): void {
    const pods = this.pods.get(name) ?? [];
    showHealth(card, node?.ready ?? false, node?.ready ? "Ready" : "NotReady");
    find(".activity", card).dataset.rest =
      `${node?.unschedulable ? "Cordoned" : "Worker"} · ${count(pods.length, "pod")}`;
    this.grids.get(card)?.render(pods);
  }
}
