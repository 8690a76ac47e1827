import { logs } from "../api";
import { button, type Child, el } from "../dom";
import { reason } from "../format";
import { componentState } from "../scene/components";
import { ComponentClient, ComponentCloud, ComponentNetwork, type Status } from "../wire";
import { badge, facts, note, showIfChanged } from "./parts";

/** What stands in for the state of a part that is not a process of the control plane. The last line is an aside. */
const descriptions = new Map([
  [
    ComponentClient,
    [
      "Anything outside the cluster that calls the API server: the editor, or kubectl in the terminal.",
      "Your own kubectl and Helm are drawn here too, when they use the playground's kubeconfig.",
      "Only writes are drawn. Reads such as kubectl get change nothing.",
    ],
  ],
  [
    ComponentCloud,
    [
      "The cloud controller gives each new Node its zone, deletes a Node whose machine is gone, and gives a LoadBalancer Service its address.",
      "The storage provisioner, which makes a volume for each claim, is drawn here too.",
      "Both run inside the playground, so they have no pod.",
    ],
  ],
  [
    ComponentNetwork,
    [
      "Each node's proxy follows Services and EndpointSlices, and passes a connection to a Service on to one of its ready pods.",
      "Cluster DNS and NetworkPolicy are drawn here too. Traffic between pods never passes the API server.",
      "One card stands for all nodes. It runs inside the playground, so it has no pod.",
    ],
  ],
]);

function stateOf(name: string, status: Status | undefined): Child[] {
  const lines = descriptions.get(name);
  if (lines) return lines.map((line, i) => el("p", i === lines.length - 1 ? "muted" : "", line));
  const component = status?.components?.find((candidate) => candidate.name === name);
  if (!component) return [el("p", "muted", "The playground reports nothing about it right now.")];
  const { member } = component;
  return [
    facts(
      ["State", badge(component.ready ? "ok" : "bad", componentState(component))],
      ["Node", component.node],
      ["Process", component.pid ? String(component.pid) : undefined],
      ["Restarts", String(component.restarts)],
      ["Raft", member && `${member.leader ? "leader" : "follower"}, term ${member.term}, revision ${member.revision}`],
    ),
    note(component.ready ? "skipped" : "bad", component.message),
  ];
}

/** The present state of a component, and its log. */
export class ComponentPanel {
  private readonly state = el("div", "record-head");
  private readonly log = el("pre", "log");
  readonly element = el("div", "component", this.state);

  constructor(
    private readonly name: string,
    status: Status | undefined,
  ) {
    this.showStatus(status);
    if (!status?.components?.some((component) => component.name === name)) return;
    const refresh = button("button quiet", () => void this.loadLog(), "Refresh");
    this.log.tabIndex = 0;
    this.log.dataset.empty = "Loading the log…";
    this.element.append(el("div", "line", el("b", "", "Log, last 200 lines"), refresh), this.log);
    void this.loadLog();
  }

  showStatus(status: Status | undefined): void {
    showIfChanged(this.state, ...stateOf(this.name, status));
  }

  private async loadLog(): Promise<void> {
    try {
      this.log.textContent = await logs(this.name);
      this.log.dataset.empty = "The log is empty.";
      this.log.scrollTop = this.log.scrollHeight;
    } catch (error) {
      this.log.textContent = "";
      this.log.dataset.empty = `The log could not be read: ${reason(error)}`;
    }
  }
}
