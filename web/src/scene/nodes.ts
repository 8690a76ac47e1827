import { el, find, KeyedList } from "../dom";
import { count } from "../format";
import { type Cluster, requested } from "../model/cluster";
import type { Object as ApiObject } from "../wire";
import { arrange, gridTemplate } from "./arrangement";
import { showHealth } from "./components";
import { NO_SUCH_NODE, PodGrid, type Room } from "./pods";
import { requestBars, showRequests } from "./requests";

const WAITING: Room = { chips: { columns: 3, rows: 1 }, tiles: { columns: 22, rows: 2 } };
const CONTROL_NODE: Room = { chips: { columns: 0, rows: 0 }, tiles: { columns: 6, rows: 1 } };

/** A pod outlives its Node for a while, with a last status that would pass it off as running. */
function asNodeless(object: ApiObject): ApiObject {
  const { pod } = object;
  return pod?.node ? { ...object, pod: { ...pod, ready: false, status: NO_SUCH_NODE } } : object;
}

/** The nodes with their pods, and the pods that have no node. */
export class Nodes {
  private readonly grids = new WeakMap<HTMLElement, PodGrid>();
  private readonly workers = this.list("#workers");
  private readonly masters = this.list("#masters");
  private readonly waiting = new PodGrid(find("#waiting"), "waiting");
  private arrangement = arrange(0);
  private pods = new Map<string, ApiObject[]>();
  private names = "";

  /** Reports whether cards came or went. */
  render(cluster: Cluster): boolean {
    const nodes = cluster.nodes();
    this.pods = cluster.podsByNode();
    const workers = nodes.filter(({ node }) => !node?.controlPlane);
    this.arrangement = arrange(workers.length);
    this.workers.render(workers);
    this.masters.render(nodes.filter(({ node }) => node?.controlPlane));
    find("#masters").classList.toggle("many", nodes.length - workers.length > 3);
    this.waiting.render((this.pods.get("") ?? []).map(asNodeless), WAITING);

    const before = this.names;
    this.names = nodes.map(({ name, node }) => `${name}/${node?.controlPlane}`).join();
    if (this.names === before) return false;
    this.placeWorkers();
    return true;
  }

  private placeWorkers(): void {
    const host = find("#workers");
    const { cards } = this.arrangement;
    host.style.gridTemplate = gridTemplate(cards);
    host.dataset.columns = String(cards.columns);
    host.dataset.rows = String(cards.rows);
    host.querySelectorAll<HTMLElement>(".node").forEach((card, i) => {
      card.dataset.wire = i < cards.columns ? "top" : "gutter";
    });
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
    const card = el("div", "node", title, el("span", "activity"), !node?.controlPlane && requestBars(), pods);
    card.dataset.place = name;
    card.classList.toggle("card", !node?.controlPlane);
    this.grids.set(card, new PodGrid(pods, name));
    return card;
  }

  private update(card: HTMLElement, { name, node }: ApiObject): void {
    const pods = this.pods.get(name) ?? [];
    showHealth(card, node?.ready ?? false, node?.ready ? "Ready" : "NotReady");
    find(".card-title", card).title = node?.zone ? `${name}, in ${node.zone}` : name;
    find(".activity", card).dataset.rest =
      `${node?.troubles?.[0] ?? (node?.unschedulable ? "Cordoned" : (node?.zone ?? "Worker"))} · ${count(pods.length, "pod")}`;
    if (node && !node.controlPlane) showRequests(find(".requests", card), requested(pods), node.allocatable);
    this.grids.get(card)?.render(pods, node?.controlPlane ? CONTROL_NODE : this.arrangement);
  }
}
