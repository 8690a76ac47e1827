import { button, el, mark, toned } from "../dom";
import { objectPath } from "../format";
import { type Backed, isBuiltIn } from "../model/cluster";
import type { Target } from "../wire";
import { nameOf, Shelf } from "./shelf";

/** How many endpoints a tooltip lists. */
const ENDPOINTS_LISTED = 20;

export const serviceItem = (namespace = "", name = ""): HTMLElement | null =>
  document.querySelector(`[data-service="${CSS.escape(`${namespace}/${name}`)}"]`);

function detail(text: string, title: string): HTMLElement {
  const element = el("span", "item-kind clip", text);
  element.title = title;
  return element;
}

function serviceRows({ service, endpoints }: Backed): HTMLElement[] {
  const { type = "", clusterIP, ports = [], nodePorts, loadBalancer } = service.service ?? {};
  const address =
    clusterIP && clusterIP !== "None" ? [clusterIP, ports.join(",")].filter(Boolean).join(":") : "no cluster IP";
  if (isBuiltIn(service)) return [detail(service.name, `Built in: ${service.namespace}/${service.name}, ${address}`)];

  const ready = endpoints.filter((endpoint) => endpoint.ready).length;
  // Large numbers leave no room for the long word.
  const noun = endpoints.length < 100 ? "endpoints" : "ready";
  const text = endpoints.length ? `${ready}/${endpoints.length} ${noun}` : "no endpoints";
  const tally = toned(ready ? "ok" : "idle", el("span", "tally", mark(), text));
  const listed = endpoints.slice(0, ENDPOINTS_LISTED).map(({ ip, ready }) => `${ip} ${ready ? "ready" : "not ready"}`);
  tally.title = [...listed, ...(endpoints.length > listed.length ? ["…"] : [])].join("\n");

  const rows = [nameOf(service), detail(address, `${type} ${address}`)];
  const onNodes = nodePorts && `node port ${nodePorts.join(",")}`;
  if (type === "LoadBalancer") {
    const outside = loadBalancer ?? "pending";
    rows.push(detail(`LB ${outside}`, [`Load balancer ${outside}`, onNodes].filter(Boolean).join(", ")));
  } else if (onNodes) rows.push(detail(onNodes, onNodes));
  return [...rows, tally];
}

export function serviceShelf(sendTraffic: (target: Target) => void): Shelf<Backed> {
  function create({ service }: Backed): HTMLElement {
    const { namespace = "", name } = service;
    const send = button("button quiet send", () => sendTraffic({ namespace, service: name }), "Send traffic");
    send.dataset.icon = "play";
    send.title = `Call ${name} over HTTP without pause, as its users would`;
    const item = isBuiltIn(service) ? el("div", "item built-in") : el("div", "item", send);
    item.dataset.service = `${namespace}/${name}`;
    item.dataset.object = objectPath(service);
    return item;
  }
  return new Shelf("#services", ({ service }) => service.key, serviceRows, create);
}
