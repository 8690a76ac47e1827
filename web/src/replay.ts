import { Cluster } from "./model/cluster";
import { Refusals } from "./model/refusals";
import { Trace } from "./model/trace";
import { type Audience, Playback } from "./playback/playback";
import { Transport } from "./playback/transport";
import { Scene } from "./scene/scene";
import type { AskAboutWorker } from "./side/node";
import { type FaultPanels, Side } from "./side/side";
import type { Entry, Event, Feed, Snapshot } from "./wire";

/** A frame after a stall or a hidden tab counts as this long, so nothing is passed over unseen. */
const LONGEST_FRAME_MS = 100;
/** While the replay catches up, objects and trace rows change faster than anyone reads, and are drawn this seldom. */
const HURRIED_DRAW_MS = 200;

/** Plays the feed into the models, and draws them at most once a frame. */
export class Replay implements Audience {
  private readonly cluster = new Cluster();
  private readonly trace = new Trace();
  private readonly refusals = new Refusals();
  private readonly playback = new Playback(this);
  private readonly transport = new Transport(this.playback, () => this.wake());
  private readonly side: Side;
  private readonly scene = new Scene({
    inspect: (name) => this.side.openComponent(name),
    openRefusal: () => this.refusals.held && this.side.openEvent(this.refusals.held),
    dismissRefusal: () => this.dismissRefusal(),
  });
  private objectsChanged = false;
  private traceChanged = false;
  private frameRequested = false;
  private lastFrame = 0;
  private lastDrawn = 0;

  constructor(faults: FaultPanels, askAboutWorker: AskAboutWorker) {
    this.side = new Side(this.trace, this.cluster, askAboutWorker, faults);
  }

  receive({ status, snapshot, entries }: Feed): void {
    if (status) {
      this.scene.showStatus(status);
      this.side.showStatus(status);
    }
    if (snapshot) this.restart(snapshot);
    if (entries) this.playback.add(entries, performance.now());
    this.wake();
  }

  inspect(name: string): void {
    this.side.openComponent(name);
  }

  setConnected(connected: boolean): void {
    this.transport.connected = connected;
    this.wake();
  }

  dismissRefusal(): void {
    this.refusals.dismiss();
    this.wake();
  }

  depart(event: Event, ending: Event): void {
    this.scene.depart(event);
    this.transport.narrate(event, ending);
  }

  travel(fraction: number): void {
    this.scene.travel(fraction);
  }

  arrive({ event, change }: Entry, drawn: boolean): void {
    if (change) {
      this.cluster.change(change);
      this.objectsChanged = true;
    }
    if (!event) return;
    this.trace.add(event);
    this.traceChanged = true;
    this.refusals.observe(event);
    this.transport.remember(event);
    if (drawn) this.scene.arrive(event);
  }

  rest(): void {
    this.scene.rest();
    this.transport.rest();
  }

  private restart(snapshot: Snapshot): void {
    this.playback.clear();
    this.cluster.replace(snapshot.objects ?? []);
    this.trace.replace([], snapshot.gap ?? false);
    this.refusals.clear();
    this.scene.rest();
    this.transport.restart(snapshot.gap ?? false);
    this.objectsChanged = this.traceChanged = true;
  }

  private wake(): void {
    if (this.frameRequested) return;
    this.frameRequested = true;
    requestAnimationFrame((now) => this.frame(now));
  }

  private frame(now: number): void {
    this.frameRequested = false;
    this.playback.advance(Math.min(now - this.lastFrame, LONGEST_FRAME_MS));
    this.lastFrame = now;
    if (this.playback.hurry === 1 || now - this.lastDrawn >= HURRIED_DRAW_MS) {
      this.lastDrawn = now;
      this.drawModels();
    }
    this.scene.showRefusal(this.refusals.held);
    this.transport.render(now);
    if (this.playback.busy) this.wake();
  }

  private drawModels(): void {
    if (this.objectsChanged) {
      this.scene.showObjects(this.cluster);
      this.side.showObjects();
    }
    if (this.traceChanged) this.side.showTrace();
    this.objectsChanged = this.traceChanged = false;
  }
}
