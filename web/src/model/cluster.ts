import type { Object as ApiObject, Change, Endpoint } from "../wire";

export type Family = { parent: ApiObject; children: ApiObject[] };
export type Backed = { service: ApiObject; endpoints: Endpoint[] };

function group<T>(items: T[], key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const members = groups.get(key(item));
    if (members) members.push(item);
    else groups.set(key(item), [item]);
  }
  return groups;
}

/** The objects as of the entry last played. Every list is in order of first appearance. */
export class Cluster {
  private objects = new Map<string, ApiObject>();

  replace(objects: readonly ApiObject[]): void {
    this.objects = new Map(objects.map((object) => [object.key, object]));
  }

  change({ key, object }: Change): void {
    if (object) this.objects.set(key, object);
    else this.objects.delete(key);
  }

  nodes(): ApiObject[] {
    return this.having("node").sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  }

  /** Pods by node name. One that is bound to no existing node is under "". */
  podsByNode(): Map<string, ApiObject[]> {
    const nodes = new Set(this.having("node").map((node) => node.name));
    return group(this.having("pod"), ({ pod }) => (pod?.node && nodes.has(pod.node) ? pod.node : ""));
  }

  /** A workload whose owner is not drawn heads a family of its own. */
  workloads(): Family[] {
    const all = this.having("workload");
    const roots = new Set(all.filter((object) => !object.owner).map((object) => object.uid));
    const byOwner = group(all, ({ owner }) => (owner && roots.has(owner) ? owner : ""));
    return (byOwner.get("") ?? []).map((parent) => ({ parent, children: byOwner.get(parent.uid) ?? [] }));
  }

  services(): Backed[] {
    const slices = group(this.having("slice"), (object) => `${object.namespace}/${object.slice?.service}`);
    return this.having("service").map((service) => {
      const listed = (slices.get(`${service.namespace}/${service.name}`) ?? []).flatMap(
        (s) => s.slice?.endpoints ?? [],
      );
      // An endpoint that moves between slices is in both for a moment.
      return { service, endpoints: [...new Map(listed.map((endpoint) => [endpoint.ip, endpoint])).values()] };
    });
  }

  private having(part: "node" | "pod" | "workload" | "service" | "slice"): ApiObject[] {
    return [...this.objects.values()].filter((object) => object[part]);
  }
}
