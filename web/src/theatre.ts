import { Panes } from "./layout/panes";
import { isNodeName } from "./model/events";
import type { Page } from "./page";
import { Replay } from "./replay";
import { ComponentPanel } from "./side/component";
import { NodePanel } from "./side/node";
import { ObjectPanel } from "./side/object";
import type { Panel, World } from "./side/panel";
import { RecordPanel } from "./side/record";
import { Side } from "./side/side";
import { WaitingPanel } from "./side/waiting";
import { type Openers, Views } from "./views";
import { WaterfallView } from "./waterfall";
import type { ObjectRef } from "./wire";

const LINKS = ["record", "key", "kind", "inspect", "moment", "waterfall", "follow", "run", "example"];

/** Joins the replay, the views and the inspector: a click in one opens another. The workbench and a recording share it. */
export class Theatre implements Page {
  readonly replay = new Replay();
  readonly panes = new Panes();
  readonly views: Views;
  protected readonly world: World;
  protected readonly side: Side;
  private readonly waterfall = new WaterfallView(this.replay.tape);

  constructor(tools: Pick<World, "faultPanel" | "askAboutWorker">, openers: Openers) {
    const { tape, playback } = this.replay;
    this.views = new Views(this, new Map([["waterfall", this.waterfall]]), openers);
    this.world = { tape, playback, ...tools };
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
