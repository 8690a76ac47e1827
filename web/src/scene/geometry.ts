import { svg } from "../svg";

export type Point = { x: number; y: number };
export type Route = Point[];

const distance = (a: Point, b: Point): number => Math.hypot(b.x - a.x, b.y - a.y);

/** The part of a route that is covered after a fraction of its length. */
export function covered(route: Route, fraction: number): Route {
  const legs = route.map((to, i) => ({ from: route[i - 1] ?? to, to }));
  let left = fraction * legs.reduce((sum, { from, to }) => sum + distance(from, to), 0);
  const part: Route = [];
  for (const { from, to } of legs) {
    const length = distance(from, to);
    if (length > left) {
      const share = left / length;
      return [...part, { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }];
    }
    left -= length;
    part.push(to);
  }
  return part;
}

/** An arrowhead that points right for 1, and left for -1. */
export function chevron(tip: Point, direction: 1 | -1): Route {
  const x = tip.x - 5 * direction;
  return [{ x, y: tip.y - 4 }, tip, { x, y: tip.y + 4 }];
}

export function polyline(route: Route): SVGPolylineElement {
  const line = svg("polyline", {});
  setPoints(line, route);
  return line;
}

export function setPoints(line: SVGPolylineElement, route: Route): void {
  line.setAttribute("points", route.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" "));
}
