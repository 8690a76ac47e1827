import { type Entry, Retained, type Snapshot } from "../wire";
import { Cluster } from "./cluster";
import { recordOf } from "./events";

export type Frame = {
  entry: Entry;
  /** The record that its event belongs to. */
  record: string;
  bytes: number;
  /** When the page got it. */
  received: number;
};

const framesOf = (entries: readonly Entry[], bytes: number, received: number): Frame[] =>
  entries.map((entry) => ({
    entry,
    record: entry.event ? recordOf(entry.event) : "",
    bytes: bytes / entries.length,
    received,
  }));

/**
 * The retained entries, and the cluster at one position among them. Positions count from the snapshot,
 * so the past has negative ones, and a frame keeps its own while others come and go.
 */
export class Tape {
  readonly cluster = new Cluster();
  /** The frame that takes effect next. */
  position = 0;
  start = 0;
  /** The position at which the page had missed events, if it had. */
  gapAt: number | undefined;
  /** Counts changes to the frames. */
  version = 0;
  private frames: Frame[] = [];
  private bytes = 0;

  constructor(private readonly limit = Retained) {}

  get end(): number {
    return this.start + this.frames.length;
  }

  at(position: number): Frame | undefined {
    return this.frames[position - this.start];
  }

  get all(): readonly Frame[] {
    return this.frames;
  }

  restart({ objects, health, gap }: Snapshot): void {
    this.cluster.replace(objects ?? []);
    this.cluster.health = health;
    this.frames = [];
    this.position = this.start = this.bytes = 0;
    this.gapAt = gap ? 0 : undefined;
    this.forgetting = false;
    this.version++;
  }

  /** Once frames have been forgotten, more of the past would not join on. */
  private forgetting = false;

  /** bytes is the size of the message that held them. To keep its bound, the tape may move forward. */
  append(entries: readonly Entry[], bytes: number, now: number): void {
    for (const frame of framesOf(entries, bytes, now)) this.frames.push(frame);
    this.bytes += bytes;
    this.version++;
    if (this.bytes <= this.limit) return;
    let count = 0;
    for (const frame of this.frames) {
      if (this.bytes <= this.limit * 0.9) break;
      this.bytes -= frame.bytes;
      count++;
    }
    this.seek(Math.max(this.position, this.start + count));
    this.frames.splice(0, count);
    this.start += count;
    this.forgetting = true;
  }

  /** Takes entries from before the first, newest first. */
  prepend(past: readonly Entry[], bytes: number, now: number): void {
    this.forgetting ||= this.bytes + bytes > this.limit;
    if (this.forgetting) return;
    this.frames = framesOf(past, bytes, now).reverse().concat(this.frames);
    this.start -= past.length;
    this.bytes += bytes;
    this.version++;
  }

  seek(position: number): void {
    for (let frame = this.at(this.position); frame && this.position < position; frame = this.at(++this.position)) {
      frame.entry.undo = this.cluster.apply(frame.entry);
    }
    while (this.position > Math.max(position, this.start)) {
      const undo = this.at(--this.position)?.entry.undo;
      if (undo) this.cluster.apply(undo);
    }
  }

  /** The latest etcd revision that has taken effect, or 1 before any that is retained. */
  get revision(): number {
    for (let position = this.position - 1; position >= this.start; position--) {
      const { event, change } = this.at(position)?.entry ?? {};
      const revision = event?.store?.revision ?? change?.object?.revision;
      if (revision) return revision;
    }
    return this.cluster.all().reduce((latest, { revision }) => Math.max(latest, revision), 1);
  }
}
