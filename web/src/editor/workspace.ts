import { command, get } from "../api";
import { recall, remember } from "../layout/settings";
import { followDock, type Link } from "../terminal/link";
import { type Dock, type EditEnd, type File, MaxFile } from "../wire";
import type { Drafts } from "./drafts";
import { type Disk, OpenFile } from "./file";

/** The file that examples go to, and that a first visit opens. */
export const MAIN_FILE = "app.yaml";
/** The text is saved once typing has rested for this long. */
const REST_MS = 300;

const disk: Disk = {
  read: (name) => get("/api/file", { name }),
  async save(save) {
    if (new Blob([save.text]).size > MaxFile)
      throw new Error(`Not saved: the text is over the limit of ${MaxFile / 2 ** 20} MiB for a file.`);
    return command("/api/file", save);
  },
};

export type WorkspaceListener = {
  opened(file: OpenFile): void;
  /** The open file's text was changed from outside. */
  replaced(text: string): void;
  changed(): void;
  /** A command began to wait for the open file. */
  asked(): void;
};

/** Which file the editor shows, and the edits that commands in the terminal wait for. */
export class Workspace {
  file: OpenFile | undefined;
  edits: string[] = [];
  online = false;
  private link: Link;
  private timer: number | undefined;
  /** The learner's own file, to return to after an edit. */
  private own = recall("file") || MAIN_FILE;
  /** Whether the text was typed here or its file removed, so that it is kept if something replaces it. */
  private typed = false;
  /** The text that each file last left with the browser. */
  private readonly stashed = new WeakMap<OpenFile, string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly drafts: Drafts,
    private readonly firstText: string,
    private readonly listener: WorkspaceListener,
  ) {
    this.link = this.watch(this.own);
  }

  /** Whether a command waits for the open file. */
  get editing(): boolean {
    return this.edits.includes(this.file?.name ?? "");
  }

  /** Resolves once no change of file is under way. */
  settled(): Promise<unknown> {
    return this.queue;
  }

  hurry(): void {
    this.link.hurry();
  }

  /** Takes the editor's text after a change. */
  edit(text: string): void {
    const { file } = this;
    if (!file || text === file.text) return;
    file.text = text;
    this.typed = true;
    this.changed(file);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), REST_MS);
  }

  flush(): void {
    if (this.online && this.file?.dirty) void this.file.sync();
  }

  /** Opens a file, which is created with fresh if there is none. With mustBeNew, one that exists is refused. */
  open(name: string, fresh = "", mustBeNew = false): Promise<void> {
    return this.enqueue(async () => {
      const file = await disk.read(name);
      if (file.problem) throw new Error(file.problem);
      if (mustBeNew && file.version) throw new Error(`${file.name} exists already. Choose another name.`);
      if (file.name === this.file?.name) return;
      if (!file.version && !this.drafts.unsaved(file.name))
        Object.assign(file, { text: fresh }, await disk.save({ name: file.name, text: fresh, base: "" }));
      await this.show(file);
    });
  }

  /** Opens a file only if there is one. */
  visit(name: string): Promise<void> {
    return this.enqueue(async () => {
      const file = await disk.read(name);
      if (file.problem || !file.version) throw new Error(file.problem ?? `There is no ~/${name} yet.`);
      if (file.name !== this.file?.name) await this.show(file);
    });
  }

  /** Goes back to the main file if the open one was a lab's, and went with it. */
  leaveLabFile(): Promise<void> {
    return this.enqueue(async () => {
      const { file } = this;
      if (file?.name.startsWith("lab/") && !file.dirty && !(await disk.read(file.name)).version) await this.showOwn();
    });
  }

  /** Hands the text back to the command that waits for it, or cancels. */
  async endEdit(cancel: boolean): Promise<void> {
    const { file } = this;
    if (!file) return;
    // A save that came after the end would bring the copy back.
    await file.sync();
    if (!cancel && file.dirty) throw new Error(file.failure || "The text is not saved yet.");
    // A command that fails on the text may not keep it.
    if (this.typed) this.drafts.setAside(file.text);
    await command("/api/edits/end", { name: file.name, cancel } satisfies EditEnd);
  }

  private enqueue(task: () => Promise<void>): Promise<void> {
    const done = this.queue.then(task);
    this.queue = done.catch(() => {});
    return done;
  }

  private watch(name: string): Link {
    return followDock(name, (dock) => {
      this.online = dock !== undefined;
      // A failure here is a lost connection, after which the next message tries again.
      if (dock) this.enqueue(() => this.follow(dock)).catch(() => {});
      else this.listener.changed();
    });
  }

  private async follow({ edits }: Dock): Promise<void> {
    const before = this.edits;
    const wasEditing = this.editing;
    this.edits = edits ?? [];
    const ended = wasEditing && !this.editing;
    if (ended) this.abandon();
    const asked = this.editing ? undefined : this.edits.find((name) => ended || !before.includes(name));
    const copy = asked ? await disk.read(asked) : undefined;
    if (copy?.version || copy?.problem) {
      await this.show(copy);
      this.listener.asked();
    } else if (this.file) await this.file.sync();
    else await this.showOwn();
  }

  /** Lets go of the copy that a command no longer waits for. Saving it would only bring it back. */
  private abandon(): void {
    if (!this.file) return;
    if (this.typed) this.drafts.setAside(this.file.text);
    this.drafts.setUnsaved(this.file.name, undefined);
    this.file = undefined;
  }

  private async showOwn(): Promise<void> {
    let file = await disk.read(this.own);
    if (!file.version && !this.drafts.unsaved(file.name)) file = await disk.read(MAIN_FILE);
    await this.show(file, file.version || file.problem ? undefined : this.firstText);
  }

  private async show(found: File, fresh?: string): Promise<void> {
    const left = this.file;
    if (left?.dirty) await left.sync();
    if (left?.dirty) this.drafts.setAside(left.text);
    const unsaved = this.drafts.unsaved(found.name) ?? (fresh === undefined ? undefined : { text: fresh, base: "" });
    const file: OpenFile = new OpenFile(found, unsaved, disk, {
      changed: () => this.changed(file),
      replaced: (text, old) => {
        if (file !== this.file) return;
        if (this.typed) this.drafts.setAside(old);
        this.typed = false;
        this.listener.replaced(text);
      },
    });
    this.file = file;
    this.typed = false;
    if (!this.editing) {
      this.own = file.name;
      remember("file", file.name);
    }
    this.link.close();
    this.link = this.watch(file.name);
    this.listener.opened(file);
    if (file.dirty) await file.sync();
  }

  private changed(file: OpenFile): void {
    const { name, text, base, dirty } = file;
    // What another page keeps there is not this one's to remove.
    const kept = this.stashed.get(file);
    if (dirty || this.drafts.unsaved(name)?.text === (kept ?? text))
      this.drafts.setUnsaved(name, dirty ? { text, base } : undefined);
    if (file === this.file && !base && !dirty) this.typed = true;
    if (dirty) this.stashed.set(file, text);
    this.listener.changed();
  }
}
