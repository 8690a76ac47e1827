import { el, find, tagged } from "../dom";
import { covered, type Point, polyline, type Route, setPoints } from "./geometry";

export type Cargo = "own" | "cluster" | "watch";

export function moveTo(element: HTMLElement, { x, y }: Point): void {
  element.style.transform = `translate(${x}px, ${y}px) translate(-50%, -50%)`;
}

/** The things that move along the wires, each with the trail that it leaves. */
export class Packets {
  private readonly layer = find("#packets");
  private readonly trails = find("#trails");
  private readonly still = matchMedia("(prefers-reduced-motion: reduce)");
  private flights: { route: Route; packet: HTMLElement; trail: SVGPolylineElement }[] = [];

  /** Replaces whatever is in flight. A click on a packet opens the record. */
  launch(routes: Route[], cargo: Cargo, label: string, record?: string): void {
    this.flights = routes.map((route) => ({
      route,
      packet: tagged(el("div", `packet ${cargo}`, label), { record }),
      trail: polyline([]),
    }));
    this.trails.setAttribute("class", cargo);
    this.trails.replaceChildren(...this.flights.map(({ trail }) => trail));
    this.layer.replaceChildren(...this.flights.map(({ packet }) => packet));
    this.travel(0);
  }

  travel(fraction: number): void {
    const eased =
      this.still.matches || document.documentElement.dataset.motion ? 1 : fraction * fraction * (3 - 2 * fraction);
    for (const { route, packet, trail } of this.flights) {
      const part = covered(route, eased);
      const head = part.at(-1);
      if (head) moveTo(packet, head);
      setPoints(trail, part);
    }
  }

  clear(): void {
    this.launch([], "cluster", "");
  }
}
