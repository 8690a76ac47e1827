import type { WorkerTask } from "../api";
import { type Child, control, el } from "../dom";
import { cores, memory, qualified } from "../format";
import { requested } from "../model/cluster";
import { podStatus, podTone } from "../scene/pods";
import type { Object as ApiObject } from "../wire";
import { ProfilePanel } from "./component";
import { badge, facts, muted, runnable, section } from "./parts";

const containers: Record<string, string> = { sim: "simulated", docker: "real, in Docker" };
const PODS_SHOWN = 120;

function podRow(pod: ApiObject): HTMLElement {
  const name = control({ key: pod.key }, "link clip", qualified(pod.namespace, pod.name));
  return el("div", "line pod-line", name, badge(podTone(pod), podStatus(pod)));
}

export function podRows(pods: ApiObject[]): Child[] {
  const unreadyFirst = pods.toSorted((a, b) => Number(a.pod?.ready) - Number(b.pod?.ready));
  return [
    ...unreadyFirst.slice(0, PODS_SHOWN).map(podRow),
    pods.length > PODS_SHOWN && muted(`and ${pods.length - PODS_SHOWN} more`),
  ];
}

/** A node as it is in the picture, and for a worker what can be done to it. */
export class NodePanel extends ProfilePanel {
  protected override act(data: DOMStringMap): void {
    const { cpu, memory } = this.drawn()?.node ?? {};
    if (data.do === "worker") this.world.askAboutWorker(data.value as WorkerTask, { name: this.title, cpu, memory });
    super.act(data);
  }

  protected render(): Child[] {
    const { title: name, world } = this;
    const { key, node } = this.drawn() ?? {};
    if (!node) return [muted("There is no such Node right now.")];
    const pods = world.tape.cluster.podsByNode().get(name) ?? [];
    const taken = requested(pods);
    const { milliCPU = 0, bytes = 0 } = node.allocatable;
    const hosted = (world.status?.components ?? []).filter((component) => component.node === name);
    const task = (value: WorkerTask, label: string) => control({ do: "worker", value }, `button ${value}`, label);
    return [
      facts(
        [
          "State",
          badge(
            node.ready ? "ok" : "bad",
            [node.ready ? "Ready" : "NotReady", node.unschedulable && "cordoned", ...(node.troubles ?? [])]
              .filter(Boolean)
              .join(", "),
          ),
        ],
        ["Zone", node.zone],
        ["Capacity", `${node.cpu} CPU, ${node.memory} memory`],
        ["Requested", `${cores(taken.milliCPU)} of ${cores(milliCPU)} CPU, ${memory(taken.bytes)} of ${memory(bytes)}`],
        [
          "Static pods",
          hosted.length > 0 && el("div", "", ...hosted.map(({ name }) => control({ inspect: name }, "link", name))),
        ],
        ["Containers", !node.controlPlane && containers[world.status?.runtime ?? ""]],
        ["Object", control({ key }, "link", `Node ${name}`)],
      ),
      runnable(`kubectl describe node ${name}`),
      !node.controlPlane && el("div", "buttons node-actions", task("resize", "Resize…"), task("remove", "Remove…")),
      ...this.description(),
      section(`Pods (${pods.length})`, ...podRows(pods)),
    ];
  }

  private drawn(): ApiObject | undefined {
    return this.world.tape.cluster.nodes().find(({ name }) => name === this.title);
  }
}
