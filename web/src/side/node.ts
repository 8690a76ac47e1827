import type { WorkerTask } from "../api";
import { button, el } from "../dom";
import type { Cluster } from "../model/cluster";
import type { Machine, Node, Status } from "../wire";
import { badge, code, facts, showIfChanged } from "./parts";

export type AskAboutWorker = (task: WorkerTask, machine: Machine) => void;

const containers: Record<string, string> = { sim: "simulated", docker: "real, in Docker" };

/** The present state of a node, and for a worker what can be done to it. */
export class NodePanel {
  private readonly state = el("div", "record-head");
  private readonly actions: HTMLElement;
  readonly element = el("div", "", this.state);

  constructor(
    private readonly name: string,
    private readonly cluster: Cluster,
    private status: Status | undefined,
    ask: AskAboutWorker,
  ) {
    const action = (task: WorkerTask, label: string) =>
      button(`button ${task}`, () => ask(task, { ...this.drawn(), name }), label);
    this.actions = el("div", "node-actions", action("resize", "Resize…"), action("remove", "Remove…"));
    this.element.append(this.actions);
    this.showObjects();
  }

  showStatus(status: Status): void {
    this.status = status;
    this.showObjects();
  }

  showObjects(): void {
    const { name, status } = this;
    const node = status?.nodes?.find((candidate) => candidate.name === name);
    const drawn = this.drawn();
    this.actions.hidden = !node || !drawn || Boolean(drawn.controlPlane);
    if (!node) {
      showIfChanged(this.state, el("p", "muted", "There is no such Node right now."));
      return;
    }
    const hosted = status?.components?.filter((component) => component.node === name).map(({ name }) => name);
    showIfChanged(
      this.state,
      facts(
        ["State", badge(node.ready ? "ok" : "bad", node.ready ? "Ready" : "NotReady")],
        ["Zone", node.zone],
        ["Capacity", drawn?.cpu && `${drawn.cpu} CPU, ${drawn.memory} memory`],
        ["Pods", String(node.pods)],
        ["Static pods", hosted?.join(", ")],
        ["Containers", !drawn?.controlPlane && containers[status?.runtime ?? ""]],
        ["Try", code(`kubectl describe node ${name}`)],
      ),
    );
  }

  private drawn(): Node | undefined {
    return this.cluster.nodes().find(({ name }) => name === this.name)?.node;
  }
}
