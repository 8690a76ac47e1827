import { find, setText } from "./dom";
import { Faults } from "./faults/faults";
import { Panes } from "./layout/panes";
import { isNodeName } from "./model/events";
import type { Page, Part } from "./page";
import { Replay } from "./replay";
import { isViewer } from "./setting";
import { ComponentPanel } from "./side/component";
import { NodePanel } from "./side/node";
import { ObjectPanel } from "./side/object";
import type { Panel, World } from "./side/panel";
import { RecordPanel } from "./side/record";
import { Side } from "./side/side";
import { release, StepPanel, setBreakpoints, USUAL_BREAKPOINTS } from "./side/steps";
import { WaitingPanel } from "./side/waiting";
import { Views } from "./views";
import { WaterfallView } from "./waterfall";
import type { Feed, ObjectRef } from "./wire";
import type { WorkerDialog } from "./workers";

const LINKS = ["record", "key", "kind", "inspect", "moment", "waterfall", "follow", "run", "example"];

/** Joins the replay, the views and the inspector: the feed goes to each, and a click in one opens another. */
export class Workbench implements Page {
  readonly replay = new Replay();
  readonly panes = new Panes();
  private readonly faults = new Faults();
  private readonly waterfall = new WaterfallView(this.replay.tape);
  readonly views = new Views(this, new Map([["waterfall", this.waterfall]]));
  private readonly parts: Part[] = [this.faults, this.views];
  private readonly world: World;
  private readonly side: Side;

  constructor(workers: WorkerDialog) {
    const { tape, playback } = this.replay;
    this.world = {
      tape,
      playback,
      faultPanel: (name) => this.faults.panel(name),
      askAboutWorker: (task, machine) => workers.open(task, machine),
    };
    this.side = new Side(this.world, this.panes, (component) => this.setFocus(component, playback.focus.object));
    this.replay.followers.push(
      () => this.side.draw(),
      () => this.waterfall.draw(),
    );
    for (const region of document.querySelectorAll("#view-cluster, #view-waterfall, #side, #lesson")) {
      region.addEventListener("click", ({ target }) => {
        const link = (target as Element).closest<HTMLElement>(LINKS.map((name) => `[data-${name}]`).join());
        if (link) this.followLink(link);
      });
    }
    addEventListener("playground:editing", () => this.panes.set("dock", true));
    find("#step-mode").addEventListener("click", () => {
      const panel = new StepPanel(this.world);
      this.side.open(panel, find("#step-mode"));
      if (!isViewer && !this.world.steps?.breakpoints?.length) void panel.attempt(setBreakpoints(USUAL_BREAKPOINTS));
    });
    find("#release-next").addEventListener("click", () => {
      // It can lose a race with another page, and then the count corrects itself.
      if (this.world.steps?.waiting) release().catch(() => {});
    });
  }

  receive(feed: Feed, bytes: number): void {
    const { world } = this;
    const { status = world.status, steps = world.steps, queues = world.queues } = feed;
    this.replay.receive(feed, bytes);
    if (feed.status || feed.steps || feed.queues) this.show({ status, steps, queues });
  }

  setConnected(connected: boolean): void {
    this.replay.setConnected(connected);
    this.show({ status: undefined, steps: undefined, queues: undefined });
  }

  inspect(name: string): void {
    this.side.open(this.panelOf(name), document.activeElement);
  }

  inspectObject(key: string): void {
    this.side.open(new ObjectPanel(this.world, { key }), document.activeElement);
  }

  /** Opens an object in the inspector, and leaves the focus alone. */
  showObject(object: { kind: string; namespace: string | undefined; name: string }): void {
    this.side.reveal(new ObjectPanel(this.world, object));
  }

  closeInspector(): void {
    this.side.close();
  }

  setTimeline(open: boolean): void {
    this.panes.set("timeline", open);
    this.side.draw();
  }

  private show(present: Pick<World, "status" | "steps" | "queues">): void {
    const { status, steps } = present;
    if (status !== this.world.status) for (const part of this.parts) part.showStatus(status);
    Object.assign(this.world, present);
    const on = Boolean(steps?.breakpoints?.length);
    find<HTMLButtonElement>("#step-mode").disabled = !steps;
    find("#step-mode").ariaPressed = String(on);
    find("#release-next").hidden = !on;
    find("#release-next").ariaDisabled = String(!steps?.waiting);
    setText(find("#release-next"), steps?.waiting ? `Release 1 of ${steps.waiting}` : "Nothing held");
    this.replay.refreshFollowers();
  }

  private panelOf(name: string): Panel {
    if (name === "waiting") return new WaitingPanel(this.world, "Pods with no node");
    return isNodeName(name) || this.replay.tape.cluster.nodes().some((node) => node.name === name)
      ? new NodePanel(this.world, name)
      : new ComponentPanel(this.world, name);
  }

  private followLink(link: HTMLElement): void {
    const { record, key, kind, namespace, name, inspect, moment, waterfall, follow, run, example } = link.dataset;
    const { playback, tape } = this.replay;
    if (record) this.side.open(new RecordPanel(this.world, record), link);
    else if (key || kind) this.side.open(new ObjectPanel(this.world, { key, kind, namespace, name }), link);
    else if (inspect) this.side.open(this.panelOf(inspect), link);
    else if (follow) this.setFocus(playback.focus.component, JSON.parse(follow) ?? undefined);
    else if (waterfall) {
      this.waterfall.select(waterfall);
      this.views.show("waterfall");
    } else if (moment) {
      const last = tape.all.findLastIndex((frame) => frame.record === moment && frame.entry.event?.stage !== "watch");
      if (last >= 0) playback.seekAfter(tape.start + last);
      this.views.show("cluster");
      this.replay.wake();
    } else {
      this.panes.set("dock", true);
      if (run) dispatchEvent(new CustomEvent("playground:run", { detail: { command: run, enter: true } }));
      else dispatchEvent(new CustomEvent("playground:example", { detail: { title: example } }));
    }
  }

  private setFocus(component: string, object: ObjectRef | undefined): void {
    this.replay.playback.setFocus(component, object);
    this.replay.wake();
  }
}
