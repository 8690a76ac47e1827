import { Refusals } from "./model/refusals";
import { Tape } from "./model/tape";
import type { Burst } from "./playback/burst";
import { Narration } from "./playback/narration";
import { type Audience, Playback } from "./playback/playback";
import { Transport } from "./playback/transport";
import { Scene } from "./scene/scene";
import type { Event, Feed, Status } from "./wire";

/** A frame after a stall or a hidden tab counts as this long, so nothing is passed over unseen. */
const LONGEST_FRAME_MS = 100;
/** While the replay runs, lists beside the scene are drawn this seldom. */
const LIST_PERIOD_MS = 150;
/** The last of a set-up's events may arrive this long after the word that it has ended. */
const SETUP_TAIL_MS = 700;

/** Plays the feed into the scene, and draws at most once a frame. */
export class Replay implements Audience {
  readonly tape = new Tape();
  readonly playback = new Playback(this.tape, this);
  /** Each is called when the tape, its position or the focus has changed. */
  readonly followers: (() => void)[] = [];
  private readonly refusals = new Refusals();
  private readonly narration = new Narration();
  private readonly transport = new Transport(this.playback, () => this.wake());
  private readonly scene = new Scene(() => this.dismissRefusal());
  private status: Status | undefined;
  private frameRequested = false;
  private liveUntil = 0;
  private lastFrame = 0;
  private drawnObjects = -1;
  private followed = { state: "", at: 0 };

  receive({ status, steps, snapshot, entries, past }: Feed, bytes: number): void {
    if (status) {
      this.status = status;
      this.scene.showTraffic(status.traffic);
    }
    if (steps) this.scene.showHeld(steps);
    if (snapshot) {
      this.playback.restart(snapshot);
      this.refusals.clear();
      this.scene.rest();
      this.narration.restart(snapshot.gap ?? false);
    }
    const share = bytes / ((entries?.length ?? 0) + (past?.length ?? 0));
    if (entries) this.playback.add(entries, share * entries.length, performance.now());
    if (past) this.playback.addPast(past, share * past.length, performance.now());
    if (performance.now() < this.liveUntil) this.goLive();
    this.wake();
  }

  /** A lab's set-up is not replayed slowly, so that the picture shows what the lesson describes. */
  setPreparing(preparing: boolean): void {
    if (preparing === (this.liveUntil === Number.POSITIVE_INFINITY)) return;
    this.liveUntil = preparing ? Number.POSITIVE_INFINITY : performance.now() + SETUP_TAIL_MS;
    this.playback.setFocus("", undefined);
    this.goLive();
  }

  private goLive(): void {
    this.playback.skip();
    this.dismissRefusal();
  }

  setConnected(connected: boolean): void {
    this.transport.connected = connected;
    this.wake();
  }

  dismissRefusal(): void {
    this.refusals.dismiss();
    this.wake();
  }

  /** What has been refused so far belongs to a step of a lab that is over. */
  outdateRefusals(): void {
    this.refusals.outdate(this.tape.all.findLast(({ entry }) => entry.event)?.entry.event?.seq ?? 0);
    this.wake();
  }

  depart(event: Event, ending: Event, burst: Burst | undefined): void {
    this.scene.depart(event, burst?.alike ?? 1);
    this.narration.depart(event, ending, burst, this.playback.hurry > 1);
  }

  travel(fraction: number): void {
    this.scene.travel(fraction);
  }

  arrive(event: Event): void {
    this.scene.arrive(event);
  }

  pass(event: Event): void {
    this.refusals.observe(event);
    this.narration.pass(event);
  }

  jump(hops: Event[]): void {
    this.refusals.clear();
    // The lists wait until the scrubber rests.
    this.followed.at = performance.now();
    this.drawObjects();
    this.scene.clear();
    for (const event of hops) {
      this.refusals.observe(event);
      this.scene.depart(event, 1);
      this.scene.travel(1);
      this.scene.arrive(event);
    }
    this.narration.jump(hops.at(-1));
  }

  rest(): void {
    this.scene.rest();
    this.narration.rest();
  }

  /** Has the followers called although the tape has not changed. */
  refreshFollowers(): void {
    this.followed.state = "";
    this.wake();
  }

  /** Call it after moving the playback from outside. */
  wake(): void {
    if (this.frameRequested) return;
    this.frameRequested = true;
    requestAnimationFrame((now) => this.frame(now));
  }

  private frame(now: number): void {
    const { playback, tape } = this;
    this.frameRequested = false;
    playback.advance(Math.min(now - this.lastFrame, LONGEST_FRAME_MS));
    this.lastFrame = now;
    const drewObjects = this.drawObjects();
    // A slowed replay shows health as it is now, so that a fault is seen at once.
    this.scene.showHealth(playback.rewound ? tape.cluster.health : this.status, tape.cluster, playback.rewound);
    this.scene.showRefusal(this.refusals.held);
    this.transport.render(now);
    if (playback.busy && !playback.paused) this.wake();

    const state = [tape.version, tape.position, playback.focus.component, playback.focus.object?.uid].join();
    if (state === this.followed.state) return;
    // The lists wait for a frame that has no objects to draw, unless none comes.
    if (now - this.followed.at < LIST_PERIOD_MS * (drewObjects ? 2 : 1)) {
      this.wake();
      return;
    }
    this.followed = { state, at: now };
    for (const follow of this.followers) follow();
  }

  private drawObjects(): boolean {
    const { cluster } = this.tape;
    if (cluster.version === this.drawnObjects) return false;
    this.drawnObjects = cluster.version;
    this.scene.showObjects(cluster);
    return true;
  }
}
