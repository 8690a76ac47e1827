import { el, find, KeyedList, mark, toned } from "../dom";
import type { Backed, Cluster, Family } from "../model/cluster";
import type { Object as ApiObject } from "../wire";

/** More ReplicaSets than this are a Deployment's history, of which the empty ones are left out. */
const CHILDREN_SHOWN = 2;

function nameOf({ namespace, name }: ApiObject): HTMLElement {
  const element = el("span", "item-name clip", namespace && namespace !== "default" ? `${namespace}/${name}` : name);
  element.title = `${namespace}/${name}`;
  return element;
}

function workloadRow(object: ApiObject, className: string): HTMLElement {
  const { ready = 0, desired = 0 } = object.workload ?? {};
  const settled = ready === desired && !object.terminating;
  const word = object.kind === "Job" ? " done" : " ready";
  // Large numbers leave no room for the word.
  const text = object.terminating ? "deleting" : `${ready}/${desired}${desired < 10 ? word : ""}`;
  const tally = toned(settled ? (desired ? "ok" : "skipped") : "idle", el("span", "tally", mark(), text));
  return el("div", className, el("span", "item-kind clip", object.kind), tally, nameOf(object));
}

function familyRows({ parent, children }: Family): HTMLElement[] {
  const inUse = ({ workload }: ApiObject) => Boolean(workload?.desired || workload?.ready);
  const shown = children.length > CHILDREN_SHOWN ? children.filter(inUse) : children;
  return [workloadRow(parent, "row"), ...shown.map((child) => workloadRow(child, "row child"))];
}

function serviceRows({ service, endpoints }: Backed): HTMLElement[] {
  const ready = endpoints.filter((endpoint) => endpoint.ready).length;
  const { type = "", clusterIP, ports = [] } = service.service ?? {};
  const address =
    clusterIP && clusterIP !== "None" ? [clusterIP, ports.join(",")].filter(Boolean).join(":") : "no cluster IP";
  const text = endpoints.length ? `${ready}/${endpoints.length} endpoints` : "no endpoints";
  const tally = toned(ready ? "ok" : "idle", el("span", "tally", mark(), text));
  tally.title = endpoints.map(({ ip, ready }) => `${ip} ${ready ? "ready" : "not ready"}`).join("\n");
  const detail = el("span", "item-kind clip", address);
  detail.title = `${type} ${address}`;
  return [nameOf(service), detail, tally];
}

function shelf<T>(selector: string, key: (item: T) => string, rows: (item: T) => HTMLElement[]): KeyedList<T> {
  const drawn = new WeakMap<HTMLElement, string>();
  return new KeyedList(
    find(selector),
    key,
    () => el("div", "item"),
    (element, item) => {
      const state = JSON.stringify(item);
      if (drawn.get(element) !== state) element.replaceChildren(...rows(item));
      drawn.set(element, state);
    },
  );
}

/** The objects that live only in etcd: workloads and Services. */
export class Shelves {
  private readonly workloads = shelf<Family>("#workloads", ({ parent }) => parent.key, familyRows);
  private readonly services = shelf<Backed>("#services", ({ service }) => service.key, serviceRows);

  render(cluster: Cluster): void {
    this.workloads.render(cluster.workloads());
    this.services.render(cluster.services());
  }
}
