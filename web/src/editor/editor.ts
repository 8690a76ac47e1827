import { isolateHistory } from "@codemirror/commands";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorView } from "@codemirror/view";
import { el, find } from "../dom";
import { reason } from "../format";
import type { Problem } from "../wire";
import { apply } from "./apply";
import { Drafts, draftTitle } from "./drafts";
import { clearResults, showMessage, showResults } from "./results";
import { extensions } from "./setup";

/** The manifest pane. Nothing but the learner's typing and choice of example changes its text. */
export class Editor {
  private readonly applyButton = find<HTMLButtonElement>("#apply");
  private readonly picker = find<HTMLSelectElement>("#examples");
  private readonly drafts: Drafts;
  private readonly view: EditorView;
  private available = false;
  private applying = false;

  constructor(private readonly onApply: () => void) {
    const examples = [...this.picker.options].flatMap((option) => option.dataset.text ?? []);
    this.drafts = new Drafts(() => localStorage, examples);
    const saved = this.drafts.load();
    this.view = new EditorView({
      parent: find("#editor"),
      doc: saved ?? examples[0] ?? "",
      extensions: [
        extensions(() => void this.apply()),
        EditorView.updateListener.of(({ docChanged }) => docChanged && this.edited()),
      ],
    });

    this.applyButton.classList.toggle("beckon", saved === undefined);
    this.applyButton.addEventListener("click", () => void this.apply());
    this.picker.addEventListener("change", () => this.choose());
    this.picker.disabled = false;
    this.listDrafts();
    if (/Mac|iPad/.test(navigator.userAgent)) find("#shortcut").textContent = "⌘ Enter";
  }

  setAvailable(available: boolean): void {
    this.available = available;
    this.applyButton.disabled = !available;
  }

  private get text(): string {
    return this.view.state.doc.toString();
  }

  private edited(): void {
    this.selectMatch();
    if (!this.drafts.save(this.text))
      showMessage("retry", "The browser cannot save this text, so a reload would lose it.");
  }

  private choose(): void {
    const insert = this.picker.selectedOptions[0]?.dataset.text;
    if (insert === undefined) return;
    if (this.drafts.setAside(this.text))
      showMessage("ok", "Your text is kept in the list above, under “Your earlier text”.");
    else clearResults();
    this.mark([]);
    this.view.dispatch({
      changes: { from: 0, to: this.view.state.doc.length, insert },
      selection: { anchor: 0 },
      scrollIntoView: true,
      annotations: isolateHistory.of("full"),
    });
    this.listDrafts();
  }

  private listDrafts(): void {
    const options = this.drafts.earlier.map((text) => {
      const option = el("option", "", draftTitle(text));
      option.dataset.text = text;
      return option;
    });
    find("#drafts").replaceChildren(...options);
    find("#drafts").hidden = options.length === 0;
    this.selectMatch();
  }

  private selectMatch(): void {
    const text = this.text;
    const match = [...this.picker.options].findIndex((option) => option.dataset.text === text);
    this.picker.selectedIndex = Math.max(match, 0);
  }

  private async apply(): Promise<void> {
    if (this.applying) return;
    if (!this.available) {
      showMessage("retry", "The cluster is not ready, so nothing was applied.");
      return;
    }
    const sent = this.view.state.doc;
    this.applying = true;
    this.applyButton.classList.remove("beckon");
    this.drafts.save(this.text);
    this.mark([]);
    this.onApply();
    showMessage("busy", "Applying…");
    try {
      const results = (await apply(this.text)).results ?? [];
      showResults(results, (line) => this.goTo(line));
      // After further typing the line numbers no longer fit the text.
      if (this.view.state.doc.eq(sent)) this.mark(results.flatMap(({ problems = [] }) => problems));
    } catch (error) {
      showMessage("bad", reason(error));
    } finally {
      this.applying = false;
    }
  }

  private mark(problems: Problem[]): void {
    const diagnostics = problems.map(({ line, message }): Diagnostic => {
      const { from, to, text } = this.line(line);
      return { from: from + Math.max(text.search(/\S/), 0), to, severity: "error", message };
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
    if (diagnostics[0])
      this.view.dispatch({ effects: EditorView.scrollIntoView(diagnostics[0].from, { y: "center" }) });
  }

  private goTo(line: number): void {
    const anchor = this.line(line).to;
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }

  private line(number: number) {
    const { doc } = this.view.state;
    return doc.line(Math.min(Math.max(number, 1), doc.lines));
  }
}
