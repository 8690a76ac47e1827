import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorView } from "@codemirror/view";
import { button, el, find, mark, toned } from "../dom";
import { MaxChecked, type Problem } from "../wire";
import { check } from "./apply";

/** The text is checked once typing has rested for this long. */
const REST_MS = 500;
/** A schema that is missing is asked for again after this long. */
const RETRY_MS = 5000;

/** Marks problems at their lines, and names the nearest below the editor. */
export class Problems {
  private readonly foot = find("#problems");
  /** From the schemas, and from the last Apply of this very text. */
  private checked: Problem[] = [];
  private refused: Problem[] = [];
  private remark = "";
  private shown = "";
  private timer: number | undefined;
  private pending = new AbortController();

  constructor(
    private readonly view: EditorView,
    private readonly wanted: () => boolean,
  ) {}

  /** Forgets what was found, since its line numbers no longer fit the text. */
  edited(): void {
    this.checked = [];
    this.refused = [];
    this.recheck();
  }

  recheck(): void {
    clearTimeout(this.timer);
    this.pending.abort();
    this.timer = setTimeout(() => void this.check(), REST_MS);
  }

  setRefused(problems: Problem[]): void {
    this.refused = problems;
    this.mark();
    if (problems[0])
      this.view.dispatch({ effects: EditorView.scrollIntoView(this.line(problems[0].line).from, { y: "center" }) });
  }

  goTo(line: number): void {
    const anchor = this.line(line).to;
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }

  cursorMoved(): void {
    if (this.all.length > 1) this.summarize();
  }

  private get all(): Problem[] {
    return [...this.refused, ...this.checked.filter(({ line }) => !this.refused.some((other) => other.line === line))];
  }

  private async check(): Promise<void> {
    const text = this.view.state.doc.toString();
    this.pending = new AbortController();
    const { signal } = this.pending;
    this.remark = "";
    if (new Blob([text]).size > MaxChecked) {
      this.remark = `Text above ${MaxChecked / 2 ** 20} MiB is not checked as you type.`;
    } else if (this.wanted()) {
      const answer = await check(text, signal).catch(() => undefined);
      if (signal.aborted) return;
      this.checked = answer?.problems ?? [];
      if (answer) this.remark = "No problems found. Ctrl+Space suggests fields.";
      if (answer?.partial) {
        this.remark = "Only syntax is checked: the API server has not sent the schema.";
        this.timer = setTimeout(() => void this.check(), RETRY_MS);
      }
    }
    this.mark();
  }

  private mark(): void {
    const diagnostics = this.all.map(({ line, message, warning }): Diagnostic => {
      const { from, to, text } = this.line(line);
      return { from: from + Math.max(text.search(/\S/), 0), to, severity: warning ? "warning" : "error", message };
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
    this.summarize();
  }

  private summarize(): void {
    const { all } = this;
    const { doc, selection } = this.view.state;
    const problem = all.find(({ line }) => line === doc.lineAt(selection.main.head).number) ?? all[0];
    const text = problem ? `Line ${problem.line}: ${problem.message}` : this.remark;
    // A live region reads out whatever is put in again.
    if (this.shown === `${all.length} ${text}`) return;
    this.shown = `${all.length} ${text}`;
    if (!problem) {
      this.foot.replaceChildren(el("span", "muted clip", text));
      return;
    }
    const count = all.length > 1 && el("b", "", `${all.length} problems`);
    const link = button("problem", () => this.goTo(problem.line), mark(), count, el("span", "clip", text));
    link.title = problem.message;
    this.foot.replaceChildren(toned(problem.warning ? "idle" : "bad", link));
  }

  private line(number: number) {
    const { doc } = this.view.state;
    return doc.line(Math.min(Math.max(number, 1), doc.lines));
  }
}
