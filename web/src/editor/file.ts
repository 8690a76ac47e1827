import { reason } from "../format";
import type { File, Save, Saved, Side } from "../wire";
import type { Unsaved } from "./drafts";

export type Disk = { read(name: string): Promise<File>; save(save: Save): Promise<Saved> };

export type FileListener = {
  /** The file changed on disk, and its text replaces one that had been saved. */
  replaced(text: string, old: string): void;
  changed(): void;
};

/** Keeps a text and a file in the terminal's home the same. When both have changed it touches neither. */
export class OpenFile {
  readonly name: string;
  text: string;
  /** The version on disk that the text was made from. It is empty if there is no file. */
  base: string;
  conflict = false;
  /** Why the last attempt to read or save failed. */
  failure = "";
  /** The text at base, if it is known. */
  private saved: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    file: File,
    unsaved: Unsaved | undefined,
    private readonly disk: Disk,
    private readonly listener: FileListener,
  ) {
    this.name = file.name;
    this.text = unsaved?.text ?? file.text;
    this.base = unsaved?.base ?? file.version;
    this.saved = unsaved ? undefined : file.text;
  }

  get dirty(): boolean {
    return this.text !== this.saved;
  }

  /** Saves the text if it has changed, and else takes the file's. It never rejects. */
  sync(): Promise<unknown> {
    return this.enqueue(() => (this.dirty ? this.write() : this.read()));
  }

  /** Saves even a text that has not changed, which brings back a removed file. */
  save(): Promise<unknown> {
    return this.enqueue(() => this.write());
  }

  /** Settles a conflict, and returns the name of the file that keeps the other side's text. */
  settle(prefer: Side): Promise<string | undefined> {
    return this.enqueue(() => this.write(prefer));
  }

  private enqueue<T>(task: () => Promise<T>): Promise<T | undefined> {
    const done = this.queue.then(async () => {
      try {
        const result = await task();
        this.failure = "";
        return result;
      } catch (error) {
        this.failure = reason(error);
        return undefined;
      } finally {
        this.listener.changed();
      }
    });
    this.queue = done;
    return done;
  }

  private async write(prefer?: Side): Promise<string | undefined> {
    const { name, text, base } = this;
    const { version, conflict = false, kept } = await this.disk.save({ name, text, base, prefer });
    this.conflict = conflict;
    if (!conflict) this.saved = text;
    if (version) this.base = version;
    else if (!conflict) await this.read();
    return kept;
  }

  private async read(): Promise<undefined> {
    const file = await this.disk.read(this.name);
    if (file.problem) throw new Error(file.problem);
    // What was typed meanwhile is saved next, and meets the change then.
    if (this.dirty) return;
    this.base = file.version;
    this.conflict = false;
    if (!file.version || file.text === this.text) return;
    const old = this.text;
    this.text = this.saved = file.text;
    this.listener.replaced(file.text, old);
  }
}
