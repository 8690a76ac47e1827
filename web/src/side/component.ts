import { logs } from "../api";
import { button, type Child, el } from "../dom";
import { reason } from "../format";
import { componentState } from "../scene/components";
import { ComponentClient, type Status } from "../wire";
import { badge, code, facts, note } from "./parts";

function stateOf(name: string, status: Status | undefined): Child[] {
  if (name === ComponentClient) {
    return [
      el("p", "", "Anything outside the cluster that calls the API server: the editor, or kubectl in the terminal."),
      el("p", "", "Your own kubectl and Helm are drawn here too, when they use the playground's kubeconfig."),
      el("p", "muted", "Only writes are drawn. Reads such as kubectl get change nothing."),
    ];
  }
  const node = status?.nodes?.find((candidate) => candidate.name === name);
  if (node) {
    const hosted = status?.components?.filter((component) => component.node === name).map(({ name }) => name);
    return [
      facts(
        ["State", badge(node.ready ? "ok" : "bad", node.ready ? "Ready" : "NotReady")],
        ["Zone", node.zone],
        ["Pods", String(node.pods)],
        ["Static pods", hosted?.join(", ")],
        ["Containers", status?.runtime === "sim" && "simulated"],
        ["Try", code(`kubectl describe node ${name}`)],
      ),
    ];
  }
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

/** The present state of a component or node, and a component's log. */
export class ComponentPanel {
  private readonly state = el("div", "record-head");
  private readonly log = el("pre", "log");
  readonly element = el("div", "component", this.state);
  private shown = "";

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
    const next = el("div", "", ...stateOf(this.name, status));
    if (next.textContent === this.shown) return;
    this.shown = next.textContent ?? "";
    this.state.replaceChildren(...next.childNodes);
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
