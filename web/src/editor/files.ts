import { get } from "../api";
import { button, el, find, setText } from "../dom";
import { reason } from "../format";
import type { Files } from "../wire";

const SHOWN = 200;

/** Opens a file, or creates it, as a copy of the editor's text or empty. It rejects with the reason why not. */
export type Opener = (name: string, copy: boolean) => Promise<void>;

/** The dialog that lists the terminal's home. */
export class FilesDialog {
  private readonly dialog = find<HTMLDialogElement>("#files");
  private readonly input = find<HTMLInputElement>("#files-name");
  private readonly note = find("#files-note");
  private files: Files | undefined;

  constructor(
    private readonly opener: Opener,
    private readonly opened: () => void,
  ) {
    this.input.addEventListener("input", () => this.render());
    find("#files-cancel").addEventListener("click", () => this.dialog.close());
    find("#files-copy").addEventListener("click", () => void this.choose(this.typed, true));
    find("#files-form").addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.typed) void this.choose(this.typed, false);
    });
  }

  async show(): Promise<void> {
    this.files = undefined;
    this.input.value = "";
    this.render();
    this.dialog.showModal();
    try {
      this.files = await get<Files>("/api/files");
      this.render();
    } catch (error) {
      this.complain(error);
    }
  }

  private get typed(): string {
    return this.input.value.trim();
  }

  private render(): void {
    const { typed, files } = this;
    const names = files?.names ?? [];
    const matches = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
    const row = (name: string) =>
      el(
        "li",
        "",
        button("", () => void this.choose(name, false), name),
      );
    find("#files-list").replaceChildren(...matches.slice(0, SHOWN).map(row));

    const exists = names.includes(typed);
    find<HTMLButtonElement>("#files-open").disabled = !typed;
    find<HTMLButtonElement>("#files-copy").disabled = !typed || exists;
    setText(find("#files-open"), typed && !exists ? "Create" : "Open");
    let note = "Changes are saved as you type, and the terminal sees them at once.";
    if (!files) note = "Loading…";
    else if (files.more || matches.length > SHOWN) note = "There are more files than are listed. Type a name.";
    else if (matches.length === 0) note = typed ? "No file has this name yet." : "The home has no files yet.";
    this.note.className = "muted";
    delete this.note.dataset.tone;
    setText(this.note, note);
  }

  private async choose(name: string, copy: boolean): Promise<void> {
    try {
      await this.opener(name, copy);
      this.dialog.close();
      this.opened();
    } catch (error) {
      this.complain(error);
    }
  }

  private complain(error: unknown): void {
    this.note.className = "note";
    this.note.dataset.tone = "bad";
    setText(this.note, reason(error));
  }
}
