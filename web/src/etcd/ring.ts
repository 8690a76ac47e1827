import { svg } from "../svg";
import type { RaftCluster, RaftMember } from "../wire";
import { replication, standing } from "./standing";

type Point = { x: number; y: number };

const [WIDTH, HEIGHT, RADIUS] = [360, 300, 39];

/** Fixed places, so that nothing moves when the leader changes. */
function place(index: number, members: number): Point {
  if (members === 1) return { x: WIDTH / 2, y: HEIGHT / 2 };
  const angle = (i: number) => (2 * Math.PI * i) / members - (members % 2 ? 0 : Math.PI / members);
  const all = Array.from({ length: members }, (_, i) => ({ x: Math.sin(angle(i)), y: -Math.cos(angle(i)) }));
  const fit = (axis: "x" | "y", room: number) => {
    const values = all.map((point) => point[axis]);
    const [low, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    const margin = RADIUS + 8;
    return span < 0.01 ? room / 2 : margin + (((values[index] ?? 0) - low) / span) * (room - 2 * margin);
  };
  return { x: fit("x", WIDTH), y: fit("y", HEIGHT) };
}

/** The line between two members' rims, moved to its right so that one in each direction fits. */
function between(from: Point, to: Point, shift: number): [Point, Point] {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const rim = Math.sqrt((RADIUS + 4) ** 2 - shift ** 2);
  const end = ({ x, y }: Point, along: number) => ({ x: x + dx * along - dy * shift, y: y + dy * along + dx * shift });
  return [end(from, rim), end(to, -rim)];
}

const degrees = (from: Point, to: Point): number => (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;

function arrow([from, to]: [Point, Point]): SVGElement[] {
  return [
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    svg("path", { d: "M1 0l-9 4.5v-9z", transform: `translate(${to.x} ${to.y}) rotate(${degrees(from, to)})` }),
  ];
}

/** Draws the members, the leader's replication to each, and their votes. */
export class Ring {
  readonly element = svg("svg", { class: "raft-ring", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" });
  private readonly still = svg("g", {});
  private readonly moving = svg("g", {});
  /** The last entry that each member had acknowledged. */
  private matched = new Map<string, number | undefined>();

  constructor() {
    this.element.append(this.moving, this.still);
  }

  show({ members = [] }: RaftCluster): void {
    const places = new Map(members.map(({ name }, i) => [name, place(i, members.length)]));
    const [links, labels, nodes]: [SVGElement[], SVGElement[], SVGElement[]] = [[], [], []];
    for (const member of members) {
      const [here, leader, vote] = [member.name, member.progress?.from, member.raft?.vote].map((name) =>
        places.get(name ?? ""),
      );
      if (!here) continue;
      nodes.push(node(member, here));
      if (vote && vote !== here) {
        const data = { class: "raft-vote", "data-from": member.name, "data-to": member.raft?.vote ?? "" };
        links.push(svg("g", data, ...arrow(between(here, vote, 14))));
      }
      if (!leader || !member.progress) continue;
      const line = between(leader, here, 4);
      const { flowing, words } = replication(member);
      const data = {
        class: `raft-link ${flowing ? "" : "stalled"}`,
        "data-from": member.progress.from,
        "data-to": member.name,
      };
      links.push(svg("g", data, ...arrow(line)));
      const [from, to] = between(leader, here, 8);
      const heading = degrees(from, to);
      const below = Math.abs(heading) <= 90;
      const turn = below ? heading : heading + 180;
      const transform = `translate(${(from.x + to.x) / 2} ${(from.y + to.y) / 2}) rotate(${turn})`;
      labels.push(svg("text", { class: "raft-label", y: below ? 10 : -2, transform }, words));
      if (member.progress.match > (this.matched.get(member.name) ?? Number.POSITIVE_INFINITY)) this.send(line);
    }
    this.matched = new Map(members.map(({ name, progress }) => [name, progress?.match]));
    this.still.replaceChildren(...links, ...labels, ...nodes);
    this.element.ariaLabel = members.map((member) => `${member.name}: ${standing(member).word}.`).join(" ");
  }

  /** Shows entries that a member has acknowledged since the last look. */
  private send([from, to]: [Point, Point]): void {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const dot = this.moving.appendChild(svg("circle", { class: "raft-entries", r: 4.5 }));
    const path = [from, to].map(({ x, y }) => ({ transform: `translate(${x}px, ${y}px)` }));
    dot.animate(path, { duration: 450, easing: "ease-in-out" }).onfinish = () => dot.remove();
  }
}

function node(member: RaftMember, { x, y }: Point): SVGElement {
  const { tone, word, kind } = standing(member);
  const data = { class: "raft-node", "data-member": member.name, "data-kind": kind, "data-tone": tone };
  return svg(
    "g",
    { ...data, transform: `translate(${x} ${y})` },
    svg("circle", { r: RADIUS }),
    svg("text", { class: "name", y: -9 }, member.name.slice(0, 8)),
    svg("text", { y: 6 }, word),
    svg("text", { y: 20 }, member.raft ? `term ${member.raft.term}` : ""),
  );
}
