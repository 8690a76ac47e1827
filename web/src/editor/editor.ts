import { isolateHistory } from "@codemirror/commands";
import { EditorState } from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";
import { find, styleNonce } from "../dom";
import { reason } from "../format";
import { recall, remember } from "../layout/settings";
import { splitter } from "../layout/splitter";
import { apply } from "./apply";
import { Drafts } from "./drafts";
import { examples, Picker } from "./examples";
import { FilesDialog } from "./files";
import { baseName, showFileState } from "./notice";
import { Problems } from "./problems";
import { clearResults, showMessage, showResults } from "./results";
import { extensions } from "./setup";
import { suggestions } from "./suggest";
import { MAIN_FILE, Workspace } from "./workspace";

/** Names with another ending are not taken for manifests. */
const MANIFEST = /^[^.]+$|\.(ya?ml|json)(\.kept-\w+)?$/i;

/** The editor pane. It shows one file of the terminal's home, and saves it as it changes. */
export class Editor {
  private readonly applyButton = find<HTMLButtonElement>("#apply");
  private readonly dryRunButton = find<HTMLButtonElement>("#dry-run");
  private readonly examples = examples();
  private readonly drafts = new Drafts(() => localStorage, [...this.examples.values()]);
  private readonly picker = new Picker(this.drafts, (text) => this.attempt(this.load(text)));
  private readonly view = new EditorView({ extensions: EditorView.cspNonce.of(styleNonce()) });
  private readonly problems = new Problems(this.view, () => this.checkable);
  private readonly workspace = new Workspace(this.drafts, [...this.examples.values()][0] ?? "", {
    opened: ({ text }) => this.opened(text),
    replaced: (text) => this.replace(text),
    changed: () => this.render(),
    asked: () => this.asked(),
  });
  /** Where the focus was when a command asked for an edit. */
  private asker: Element | null = null;
  /** An example that was asked for before any file was open. */
  private early: string | undefined;
  private available = false;
  private applying = false;

  constructor(private readonly onApply: () => void) {
    const files = new FilesDialog(
      (name, copy) => this.workspace.open(name, copy ? this.text : "", copy),
      () => this.view.focus(),
    );
    const on = (selector: string, action: () => unknown) => find(selector).addEventListener("click", action);
    on("#apply", () => this.apply(false));
    on("#dry-run", () => this.apply(true));
    on("#file", () => files.show());
    on("#edit-finish", () => this.attempt(this.workspace.endEdit(false)));
    on("#edit-cancel", () => this.attempt(this.workspace.endEdit(true)));
    on("#results-close", () => {
      clearResults();
      this.view.focus();
    });
    window.addEventListener("playground:example", (event) => {
      const { title } = (event as CustomEvent<{ title: string }>).detail;
      const text = this.examples.get(title);
      if (text === undefined) showMessage("bad", `There is no example called “${title}”.`);
      else this.attempt(this.load(text));
    });
    window.addEventListener("playground:file", (event) => {
      const { name, quiet } = (event as CustomEvent<{ name: string; quiet?: boolean }>).detail;
      if (!quiet) this.attempt(this.workspace.visit(name).then(() => this.view.focus()));
      // A file that is only suggested may not exist yet, and must not interrupt typing.
      else if (!this.view.hasFocus && !this.workspace.editing) this.workspace.visit(name).catch(() => {});
    });
    window.addEventListener("playground:prepared", () => {
      // The result told of the cluster as it was before the set-up.
      clearResults();
      this.workspace.leaveLabFile().catch(() => {});
    });
    this.applyButton.classList.toggle("beckon", !recall("applied"));
    splitter({
      handle: find("#dock-split"),
      pane: find("#dock .editor"),
      side: "left",
      grid: find("#dock"),
      property: "--editor-width",
      range: [25, 75],
    });
    this.render();
  }

  setAvailable(available: boolean): void {
    if (available && !this.available) {
      this.workspace.hurry();
      this.problems.recheck();
    }
    this.available = available;
    this.render();
  }

  private get text(): string {
    return this.view.state.doc.toString();
  }

  private get checkable(): boolean {
    const { file, online } = this.workspace;
    return online && file !== undefined && MANIFEST.test(baseName(file.name));
  }

  private attempt(task: Promise<unknown>): void {
    task.catch((error) => showMessage("bad", reason(error)));
  }

  private render(): void {
    const { file, editing } = this.workspace;
    this.applyButton.disabled = this.dryRunButton.disabled = !this.available || !file;
    find<HTMLButtonElement>("#file").disabled = !file;
    find("#apply-actions").hidden = find("#examples").hidden = editing;
    find("#edit-actions").hidden = !editing;
    showFileState(this.workspace);
    if (file) this.picker.show(file.text);
  }

  /** Each file gets a state of its own, so that undo never brings another file's text. */
  private opened(doc: string): void {
    const { workspace } = this;
    const keys = {
      apply: () => this.attempt(workspace.editing ? workspace.endEdit(false) : this.apply(false)),
      dryRun: () => void this.apply(true),
      save: () => void workspace.file?.save(),
    };
    const updated = EditorView.updateListener.of((update) => this.updated(update));
    this.view.setState(
      EditorState.create({ doc, extensions: [extensions(keys), suggestions(() => this.checkable), updated] }),
    );
    if (!this.view.dom.isConnected) find("#editor").append(this.view.dom);
    this.view.dispatch({ effects: EditorView.scrollIntoView(0) });
    clearResults();
    this.problems.edited();
    this.render();
    if (!workspace.editing && this.asker instanceof HTMLElement) this.asker.focus();
    if (!workspace.editing) this.asker = null;
    if (this.early !== undefined) this.attempt(this.load(this.early));
  }

  private asked(): void {
    window.dispatchEvent(new CustomEvent("playground:editing"));
    this.asker ??= document.activeElement;
    this.view.focus();
  }

  private updated({ docChanged, selectionSet, focusChanged }: ViewUpdate): void {
    if (docChanged) {
      this.workspace.edit(this.text);
      this.problems.edited();
    } else if (selectionSet) this.problems.cursorMoved();
    if (!focusChanged) return;
    // The terminal is about to read the file, or may have changed the cluster's kinds.
    if (this.view.hasFocus) this.problems.recheck();
    else this.workspace.flush();
  }

  /** Changes only what differs, which keeps the cursor and the scroll position. */
  private replace(text: string): void {
    const old = this.text;
    const most = Math.min(old.length, text.length);
    let from = 0;
    let tail = 0;
    while (from < most && old[from] === text[from]) from++;
    while (tail < most - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    this.view.dispatch({
      changes: { from, to: old.length - tail, insert: text.slice(from, text.length - tail) },
      annotations: isolateHistory.of("full"),
    });
  }

  /** Puts an example or an earlier text into the main file, so that no other file is overwritten. */
  private async load(text: string): Promise<void> {
    const { file } = this.workspace;
    this.early = file ? undefined : text;
    if (!file) return;
    if (file.name !== MAIN_FILE) await this.workspace.open(MAIN_FILE, text);
    if (this.text !== text && this.drafts.setAside(this.text))
      showMessage("ok", "Your text is kept in the list above, under “Your earlier text”.");
    else clearResults();
    this.replace(text);
    this.view.dispatch({ selection: { anchor: 0 }, scrollIntoView: true });
    this.problems.setRefused([]);
    this.workspace.flush();
  }

  private async apply(dryRun: boolean): Promise<void> {
    if (this.applying) return;
    if (!this.available) {
      showMessage("retry", "The cluster is not ready, so nothing was sent.");
      return;
    }
    this.applying = true;
    await this.workspace.settled();
    const sent = this.view.state.doc;
    if (!dryRun) {
      this.applyButton.classList.remove("beckon");
      remember("applied", "yes");
      this.onApply();
    }
    this.workspace.flush();
    this.problems.setRefused([]);
    showMessage("busy", dryRun ? "Asking the API server…" : "Applying…");
    try {
      const results = (await apply(sent.toString(), dryRun)).results ?? [];
      showResults(results, (line) => this.problems.goTo(line));
      // After further typing the line numbers no longer fit the text.
      if (this.view.state.doc.eq(sent)) this.problems.setRefused(results.flatMap(({ problems = [] }) => problems));
      this.problems.recheck();
    } catch (error) {
      showMessage("bad", reason(error));
    } finally {
      this.applying = false;
    }
  }
}
