import type { Object as ApiObject, Change, Endpoint, Entry, Health, Resources } from "../wire";

export type Family = { parent: ApiObject; children: ApiObject[] };
export type Backed = { service: ApiObject; endpoints: Endpoint[] };

const BUILT_IN = new Set(["default/kubernetes", "kube-system/kube-dns", "kube-system/metrics-server"]);

/** True for the Services that every cluster starts with. */
export const isBuiltIn = ({ namespace, name }: ApiObject): boolean => BUILT_IN.has(`${namespace}/${name}`);

export function group<T>(items: Iterable<T>, key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const members = groups.get(key(item));
    if (members) members.push(item);
    else groups.set(key(item), [item]);
  }
  return groups;
}

/** What the pods of a node request of it. A finished pod no longer counts. */
export function requested(pods: readonly ApiObject[]): Required<Resources> {
  const sum = { milliCPU: 0, bytes: 0 };
  for (const { pod } of pods) {
    if (pod?.done) continue;
    sum.milliCPU += pod?.requests?.milliCPU ?? 0;
    sum.bytes += pod?.requests?.bytes ?? 0;
  }
  return sum;
}

/** The objects and health as of the entry last played. Every list is in order of first appearance. */
export class Cluster {
  /** Pods can outnumber all else a thousand times over, so no other list has to pass through them. */
  private readonly pods = new Map<string, ApiObject>();
  private readonly others = new Map<string, ApiObject>();

  health: Health = {};
  /** Counts changes, so that a reader can tell whether to draw again. */
  version = 0;

  /** Returns the entry that takes it back. */
  apply({ change, health }: Entry): Entry | undefined {
    if (change) {
      const undo = { change: { key: change.key, object: this.get(change.key) } };
      this.change(change);
      return undo;
    }
    if (!health) return undefined;
    const undo = { health: this.health };
    this.health = health;
    return undo;
  }

  get(key: string): ApiObject | undefined {
    return this.pods.get(key) ?? this.others.get(key);
  }

  all(): ApiObject[] {
    return [...this.others.values(), ...this.pods.values()];
  }

  replace(objects: readonly ApiObject[]): void {
    this.version++;
    this.pods.clear();
    this.others.clear();
    for (const object of objects) this.change({ key: object.key, object });
  }

  change({ key, object }: Change): void {
    this.version++;
    if (!object?.pod) this.pods.delete(key);
    if (!object || object.pod) this.others.delete(key);
    if (object) (object.pod ? this.pods : this.others).set(key, object);
  }

  nodes(): ApiObject[] {
    return this.having("node").sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  }

  /** Pods by node name. One that is bound to no existing node is under "". */
  podsByNode(): Map<string, ApiObject[]> {
    const nodes = new Set(this.having("node").map((node) => node.name));
    return group(this.pods.values(), ({ pod }) => (pod?.node && nodes.has(pod.node) ? pod.node : ""));
  }

  /** A workload whose owner is not drawn heads a family of its own. */
  workloads(): Family[] {
    const all = this.having("workload");
    const roots = new Set(all.filter((object) => !object.owner).map((object) => object.uid));
    const byOwner = group(all, ({ owner }) => (owner && roots.has(owner) ? owner : ""));
    return (byOwner.get("") ?? []).map((parent) => ({ parent, children: byOwner.get(parent.uid) ?? [] }));
  }

  /** The learner's own come first. */
  services(): Backed[] {
    const slices = group(this.having("slice"), (object) => `${object.namespace}/${object.slice?.service}`);
    const services = this.having("service").sort((a, b) => Number(isBuiltIn(a)) - Number(isBuiltIn(b)));
    return services.map((service) => {
      const listed = (slices.get(`${service.namespace}/${service.name}`) ?? []).flatMap(
        (s) => s.slice?.endpoints ?? [],
      );
      // An endpoint that moves between slices is in both for a moment.
      return { service, endpoints: [...new Map(listed.map((endpoint) => [endpoint.ip, endpoint])).values()] };
    });
  }

  private having(part: "node" | "workload" | "service" | "slice"): ApiObject[] {
    return [...this.others.values()].filter((object) => object[part]);
  }
}
