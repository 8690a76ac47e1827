import { el, find, KeyedList, setText } from "../dom";
import { action } from "../format";
import type { Cluster } from "../model/cluster";
import { type Group, groupId, type Trace } from "../model/trace";
import type { Event, Status } from "../wire";
import { ComponentPanel } from "./component";
import { TraceList } from "./list";
import { type AskAboutWorker, NodePanel } from "./node";
import { recordHead, stageRow } from "./record";

/** What the inspector shows. A view listens to whichever changes concern it. */
type View = { element: HTMLElement; showTrace?(): void; showObjects?(): void; showStatus?(status: Status): void };

export type FaultPanels = (target: string) => View;

/** The pane beside the scene: the trace list, or the inspector in its place. */
export class Side {
  private readonly list: TraceList;
  private readonly inspector = find("#inspector");
  private readonly body = find("#inspector-body");
  private view: View | undefined;
  private status: Status | undefined;
  private opener: Element | null = null;

  constructor(
    private readonly trace: Trace,
    private readonly cluster: Cluster,
    private readonly askAboutWorker: AskAboutWorker,
    private readonly faults: FaultPanels,
  ) {
    this.list = new TraceList(trace, (group) => this.openGroup(group));
    find("#inspector-back").addEventListener("click", () => this.close());
    this.inspector.addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
  }

  showTrace(): void {
    this.list.render();
    this.view?.showTrace?.();
  }

  showObjects(): void {
    this.view?.showObjects?.();
  }

  showStatus(status: Status): void {
    this.status = status;
    this.view?.showStatus?.(status);
  }

  openComponent(name: string): void {
    const isNode = this.cluster.nodes().some((node) => node.name === name);
    if (isNode) this.open(name, new NodePanel(name, this.cluster, this.status, this.askAboutWorker));
    else this.open(name, new ComponentPanel(name, this.status));
    const [view, faults] = [this.view as View, this.faults(name)];
    this.body.prepend(faults.element);
    this.view = {
      element: view.element,
      showObjects: () => view.showObjects?.(),
      showStatus: (status) => [view, faults].map((part) => part.showStatus?.(status)),
    };
  }

  /** Opens the record that an event belongs to, scrolled to its end. */
  openEvent(event: Event): void {
    const id = groupId(event);
    this.openGroup(this.trace.get(id) ?? { id, first: event, events: [event] });
    this.body.querySelector(".stage:last-child")?.scrollIntoView({ block: "nearest" });
  }

  private openGroup(group: Group): void {
    const host = el("ol", "stages");
    const stages = new KeyedList<Event>(
      host,
      ({ seq }) => String(seq),
      stageRow,
      () => {},
    );
    const head = recordHead(group, this.trace, (cause) => this.openGroup(cause));
    stages.render(group.events);
    this.open(action(group.first), {
      element: el("div", "", head, host),
      showTrace: () => stages.render(group.events),
    });
  }

  private open(title: string, view: View): void {
    if (!this.inspector.contains(document.activeElement)) this.opener = document.activeElement;
    this.view = view;
    setText(find("#inspector-title"), title);
    this.body.replaceChildren(view.element);
    this.inspector.hidden = false;
    // The list is covered and not hidden, so it keeps its scroll position.
    find("#trace").inert = true;
    this.body.scrollTop = 0;
    find("#inspector-back").focus();
  }

  private close(): void {
    this.view = undefined;
    this.inspector.hidden = true;
    find("#trace").inert = false;
    if (this.opener instanceof HTMLElement) this.opener.focus();
  }
}
