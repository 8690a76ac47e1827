import { command, get } from "../api";
import { button, el, find, setText } from "../dom";
import { count, reason } from "../format";
import type { Checkpoint } from "../wire";

const actions = {
  restore: { label: "Restore", warning: "The present cluster will be lost, and terminals will start again." },
  delete: { label: "Delete", warning: "This checkpoint will be gone for good." },
};
type Action = keyof typeof actions;

function describe({ saved, topology }: Checkpoint): string {
  if (!saved) return "Its record is damaged.";
  const when = new Date(saved).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return [when, count(topology.etcdMembers, "etcd member"), topology.highlyAvailable && "highly available"]
    .filter(Boolean)
    .join(" · ");
}

/** Saves, lists, restores and deletes checkpoints. The last two ask first, in the checkpoint's own row. */
export class Checkpoints {
  private readonly dialog = find<HTMLDialogElement>("#checkpoint-dialog");
  private readonly name = find<HTMLInputElement>("#checkpoint-name");
  private readonly submit = find<HTMLButtonElement>("#checkpoint-save");
  private readonly list = find("#checkpoint-list");

  constructor() {
    find("#checkpoint-close").addEventListener("click", () => this.dialog.close());
    find("#checkpoint-form").addEventListener("submit", (event) => {
      event.preventDefault();
      void this.save();
    });
  }

  open(): void {
    this.dialog.showModal();
    void this.attempt("Loading…", () => this.load(""));
  }

  /** Brings the dialog back with the reason if work fails. */
  private async attempt(doing: string, work: () => Promise<void>): Promise<void> {
    const problem = find("#checkpoint-error");
    problem.hidden = true;
    this.say(doing);
    try {
      await work();
    } catch (error) {
      this.say("");
      setText(problem, reason(error));
      problem.hidden = false;
      if (!this.dialog.open) this.dialog.showModal();
    }
  }

  private say(text: string): void {
    setText(find("#checkpoint-state"), text);
  }

  private async load(done: string): Promise<void> {
    const all = await get<Checkpoint[]>("/api/checkpoints");
    this.list.replaceChildren(...all.map((checkpoint) => this.offer(el("li"), checkpoint)));
    this.say(done || (all.length === 0 ? "No checkpoint is saved yet." : ""));
  }

  private async save(): Promise<void> {
    const name = this.name.value.trim();
    this.submit.disabled = true;
    await this.attempt("Saving…", async () => {
      await command("/api/checkpoints/save", { name });
      this.name.value = "";
      await this.load(`Saved ${name}.`);
    });
    this.submit.disabled = false;
    this.name.focus();
  }

  private offer(row: HTMLElement, checkpoint: Checkpoint): HTMLElement {
    const choices = (["restore", "delete"] as const).map((action) => {
      const choice = button("button", () => this.confirm(row, checkpoint, action), `${actions[action].label}…`);
      choice.ariaLabel = `${actions[action].label} ${checkpoint.name}`;
      choice.dataset.action = action;
      return choice;
    });
    row.replaceChildren(about(checkpoint.name, describe(checkpoint)), ...choices);
    return row;
  }

  private confirm(row: HTMLElement, checkpoint: Checkpoint, action: Action): void {
    const { label, warning } = actions[action];
    const cancel = button(
      "button",
      () => find(`[data-action=${action}]`, this.offer(row, checkpoint)).focus(),
      "Cancel",
    );
    const question = about(`${label} ${checkpoint.name}?`, warning);
    question.role = "alert";
    row.replaceChildren(
      question,
      button("button danger", () => void this.carryOut(action, checkpoint.name), label),
      cancel,
    );
    cancel.focus();
  }

  private async carryOut(action: Action, name: string): Promise<void> {
    // The page behind shows a restore's progress.
    if (action === "restore") this.dialog.close();
    else this.name.focus();
    await this.attempt("", async () => {
      await command(`/api/checkpoints/${action}`, { name });
      await this.load(action === "delete" ? `Deleted ${name}.` : "");
    });
  }
}

const about = (title: string, detail: string): HTMLElement =>
  el("div", "about", el("b", "", title), el("span", "muted", detail));
