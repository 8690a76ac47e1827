import { find } from "../dom";
import { ComponentClient, ComponentSupervisor, type Stage } from "../wire";
import { chevron, type Point, polyline, type Route } from "./geometry";

/** How far inside the hub's left edge its rail runs. */
const RAIL_INSET = 11;
/** How far a packet goes into a card, so that it is seen to arrive. */
const REACH = 4;

/** A wire, from a card to where it joins the hub's rail. */
type Spoke = { card: Point; joint: Point; below: boolean };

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
      if (card) this.spokes.set(name, this.spoke(card));
    }

    const rail = [this.etcdOut, this.corner, this.door, this.etcdIn];
    const wires = [...this.spokes.values()].map(({ card, joint }) => [card, joint]);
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
    return [spoke.card, spoke.joint, ...(spoke.below ? [this.corner] : []), this.door];
  }

  /** From etcd to the hub, and on to a receiver if it has a wire. */
  outbound(receiver: string): Route {
    const spoke = this.spokes.get(receiver);
    if (!spoke) return [this.etcdOut, { x: this.stop("admit").x, y: this.corner.y }];
    return [this.etcdOut, ...(spoke.below ? [] : [this.corner]), spoke.joint, spoke.card];
  }

  private spoke(card: HTMLElement): Spoke {
    const { x, y, top, right } = this.box(card);
    if (card.dataset.wire === "top") return { card: { x, y: top + 1 }, joint: { x, y: this.corner.y }, below: true };
    const level = Math.min(Math.max(y, this.door.y), this.corner.y);
    return { card: { x: right - 1, y: level }, joint: { x: this.door.x, y: level }, below: false };
  }

  private box(element: HTMLElement) {
    const scene = this.scene.getBoundingClientRect();
    const scale = scene.width / this.scene.offsetWidth || 1;
    const rect = element.getBoundingClientRect();
    const left = (rect.left - scene.left) / scale;
    const top = (rect.top - scene.top) / scale;
    const right = left + rect.width / scale;
    return { left, top, right, x: (left + right) / 2, y: top + rect.height / scale / 2 };
  }
}

/** The supervisor sets the cluster up from outside, as any other client would. */
const drawnAs = (component: string): string => (component === ComponentSupervisor ? ComponentClient : component);
