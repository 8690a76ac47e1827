import { control, el, find, KeyedList, mark, setText, type Tone, toned } from "../dom";
import { count, objectPath, shortName } from "../format";
import { keepTabStop, roving } from "../layout/roving";
import { assignSlots } from "../model/slots";
import type { Object as ApiObject } from "../wire";
import { type Grid, gridTemplate } from "./arrangement";

export type Room = { chips: Grid; tiles: Grid };

/** A pod, or the count of those that do not fit. */
type Cell = { key: string; slot: number; object?: ApiObject; more?: number };

/** The cells that the count takes up at the end of a full grid. */
const moreCells = ({ columns }: Grid): number => (columns > 10 ? 3 : 2);

export const NO_SUCH_NODE = "Its node is missing";

export function podTone({ pod, terminating }: ApiObject): Tone {
  if (terminating || pod?.status === "Completed") return "skipped";
  if (pod?.ready) return "ok";
  if (pod?.status === NO_SUCH_NODE) return "bad";
  return /Err|BackOff|Failed|OOM|Evicted|Invalid|OutOf|Unknown/.test(pod?.status ?? "") ? "bad" : "idle";
}

export function podStatus({ pod }: ApiObject): string {
  if (pod?.status !== "Running") return pod?.status ?? "";
  return pod.ready ? "Running, Ready" : "Running, not ready";
}

function createCell({ object }: Cell, place: string): HTMLElement {
  const cell = object
    ? control(
        { key: object.key, uid: object.uid, object: objectPath(object) },
        "pod",
        mark(),
        el("span", "pod-name clip", shortName(object.name)),
        el("span", "pod-status clip"),
        el("span", "pod-why", "why?"),
      )
    : control({ inspect: place }, "more");
  cell.tabIndex = -1;
  return cell;
}

/** Pods in fixed slots: named chips while few, small tiles when many. */
export class PodGrid {
  private slots = new Map<string, number>();
  private grid: Grid = { columns: 0, rows: 0 };
  private readonly cells: KeyedList<Cell>;

  private readonly drawn = new WeakMap<HTMLElement, Cell & { grid: Grid }>();

  /** place is what opens on a click on the count of pods that do not fit. */
  constructor(
    private readonly host: HTMLElement,
    place: string,
  ) {
    roving(host);
    this.cells = new KeyedList(
      host,
      ({ key }) => key,
      (cell) => createCell(cell, place),
      (element, cell) => this.update(element, cell),
    );
  }

  render(pods: ApiObject[], { chips, tiles }: Room): void {
    this.grid = pods.length > chips.columns * chips.rows ? tiles : chips;
    this.host.classList.toggle("tiles", this.grid === tiles);
    this.host.style.gridTemplate = gridTemplate(this.grid);

    const size = this.grid.columns * this.grid.rows;
    const capacity = pods.length > size ? size - moreCells(this.grid) : size;
    const uids = pods.map(({ uid }) => uid);
    this.slots = assignSlots(this.slots, uids, capacity);
    const cells: Cell[] = [];
    for (const object of pods) {
      const slot = this.slots.get(object.uid);
      if (slot !== undefined) cells.push({ key: object.uid, slot, object });
    }
    if (pods.length > size) cells.push({ key: "more", slot: capacity, more: pods.length - capacity });
    this.cells.render(cells.sort((a, b) => a.slot - b.slot));
    keepTabStop(this.host, this.host.firstElementChild);
  }

  private update(element: HTMLElement, cell: Cell): void {
    const { slot, object, more } = cell;
    const { columns } = this.grid;
    const before = this.drawn.get(element);
    if (before?.slot === slot && before.object === object && before.more === more && before.grid.columns === columns)
      return;
    this.drawn.set(element, { ...cell, grid: this.grid });
    element.style.gridArea = `${Math.floor(slot / columns) + 1} / ${(slot % columns) + 1} / auto / span ${object ? 1 : moreCells(this.grid)}`;
    if (!object) {
      setText(element, `+${more}`);
      return;
    }
    const { ip, restarts } = object.pod ?? {};
    const facts = [`${object.namespace}/${object.name}`, podStatus(object), ip, restarts && count(restarts, "restart")];
    const title = facts.filter(Boolean).join("\n");
    if (element.title === title) return;
    toned(podTone(object), element).title = title;
    find(".pod-why", element).hidden = Boolean(object.pod?.ready && !object.terminating);
    setText(find(".pod-status", element), podStatus(object));
  }
}
