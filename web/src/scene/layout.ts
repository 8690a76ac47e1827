import { find } from "../dom";
import { ComponentClient, ComponentSupervisor, type Stage } from "../wire";
import { chevron, type Point, polyline, type Route } from "./geometry";

/** How far inside the hub's left edge its rail runs. */
const RAIL_INSET = 11;
/** How far a packet goes into a card, so that it is seen to arrive. */
const REACH = 4;
/** How far beside a card a wire runs when it has to pass the cards above. */
const GUTTER = 4;

type Box = Point & { left: number; top: number; right: number; bottom: number };

/** A wire, from a card to where it joins the hub's rail. */
type Spoke = { wire: Route; below: boolean };

/**
 * Scales the scene to its pane and finds routes through it. Positions come from the style sheet,
 * and are measured in the scene's own unscaled pixels.
 *
 * Inside the hub a rail runs along the bottom, up the left side, and through the checkpoints to etcd.
 * Every card has one wire to that rail, and none to another card.
 */
export class Layout {
  private readonly scene = find("#scene");
  private places = new Map<string, HTMLElement>();
  private spokes = new Map<string, Spoke>();
  private stops = new Map<string, Point>();
  private door: Point = { x: 0, y: 0 };
  private corner = this.door;
  private etcdIn = this.door;
  private etcdOut = this.door;

  constructor() {
    const viewport = find("#viewport");
    const fit = () => {
      const { offsetWidth, offsetHeight } = this.scene;
      const scale = Math.min(viewport.clientWidth / offsetWidth, viewport.clientHeight / offsetHeight);
      this.scene.style.setProperty("--scale", String(scale));
    };
    fit();
    new ResizeObserver(fit).observe(viewport);
    this.measure();
  }

  /** Call it when cards have come or gone. */
  measure(): void {
    const hub = this.box(find("#hub"));
    const etcd = this.box(find("#etcd"));
    const trackY = this.box(find(".slot")).y;
    this.door = { x: hub.left + RAIL_INSET, y: trackY };
    this.corner = { x: this.door.x, y: this.box(find("#watch")).y };
    this.etcdIn = { x: etcd.left + REACH, y: trackY };
    this.etcdOut = { x: etcd.left + REACH, y: this.corner.y };

    this.stops = new Map([["store", { x: (hub.right + etcd.left) / 2, y: trackY }]]);
    for (const gate of this.scene.querySelectorAll<HTMLElement>("[data-gate]")) {
      this.stops.set(gate.dataset.gate ?? "", { x: this.box(gate).x, y: trackY });
    }

    this.places = new Map();
    this.spokes = new Map();
    for (const place of this.scene.querySelectorAll<HTMLElement>("[data-place]")) {
      const name = place.dataset.place ?? "";
      this.places.set(name, place);
      const card = place.closest<HTMLElement>("[data-wire]");
      if (card) this.spokes.set(name, this.spoke(card, hub));
    }

    const rail = [this.etcdOut, this.corner, this.door, this.etcdIn];
    const wires = [...this.spokes.values()].map(({ wire }) => wire);
    const gapX = this.stop("store").x;
    const arrows = [chevron({ x: gapX + 3, y: trackY }, 1), chevron({ x: gapX - 3, y: this.corner.y }, -1)];
    find("#wires").replaceChildren(...[rail, ...wires, ...arrows].map(polyline));
  }

  place(component: string): HTMLElement | undefined {
    return this.places.get(drawnAs(component));
  }

  wired(component: string): boolean {
    return this.spokes.has(component);
  }

  /** Where a request stands at a stage. For the store stage that is just short of etcd. */
  stop(stage: Stage): Point {
    return this.stops.get(stage) ?? this.door;
  }

  get etcd(): Point {
    return this.etcdIn;
  }

  /** From a component to the start of the checkpoints. */
  inbound(component: string): Route {
    const spoke = this.spokes.get(drawnAs(component));
    if (!spoke) return [this.door];
    return [...spoke.wire, ...(spoke.below ? [this.corner] : []), this.door];
  }

  /** From etcd to the hub, and on to a receiver if it has a wire. */
  outbound(receiver: string): Route {
    const spoke = this.spokes.get(receiver);
    if (!spoke) return [this.etcdOut, { x: this.stop("admit").x, y: this.corner.y }];
    return [this.etcdOut, ...(spoke.below ? [] : [this.corner]), ...spoke.wire.toReversed()];
  }

  private spoke(card: HTMLElement, hub: Box): Spoke {
    const { x, y, top, right } = this.box(card);
    const at = (x: number, y: number): Point => ({ x, y });
    const rail = this.corner.y;
    switch (card.dataset.wire) {
      case "top":
        return { wire: [at(x, top + 1), at(x, rail)], below: true };
      case "gutter":
        return { wire: [at(right - 1, y), at(right + GUTTER, y), at(right + GUTTER, rail)], below: true };
      case "around": {
        // Straight up would miss the hub, and join the wire that only it has to etcd.
        const [side, level, joint] = [right + GUTTER + 1, hub.bottom + RAIL_INSET, hub.right - 2 * RAIL_INSET];
        return {
          wire: [at(right - 1, y), at(side, y), at(side, level), at(joint, level), at(joint, rail)],
          below: true,
        };
      }
      default: {
        const level = Math.min(Math.max(y, this.door.y), rail);
        const bend = (right + hub.left) / 2;
        return { wire: [at(right - 1, y), at(bend, y), at(bend, level), at(this.door.x, level)], below: false };
      }
    }
  }

  private box(element: HTMLElement): Box {
    const scene = this.scene.getBoundingClientRect();
    const scale = scene.width / this.scene.offsetWidth || 1;
    const rect = element.getBoundingClientRect();
    const left = (rect.left - scene.left) / scale;
    const top = (rect.top - scene.top) / scale;
    const right = left + rect.width / scale;
    const bottom = top + rect.height / scale;
    return { left, top, right, bottom, x: (left + right) / 2, y: (top + bottom) / 2 };
  }
}

/** The supervisor sets the cluster up from outside, as any other client would. Copies of a program share a card. */
const drawnAs = (component: string): string =>
  component === ComponentSupervisor ? ComponentClient : component.replace(/^(kube-.*)-\d+$/, "$1");
