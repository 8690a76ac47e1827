import { command } from "../api";
import { el, find, onSubmit, say, setText } from "../dom";
import { asSentence } from "../format";
import type { ClassPlan, LabCard, Track } from "../wire";
import { record } from "./receipts";
import { deskOf, plain, shelf } from "./school";

type Switch = "locked" | "presenting" | "holding";

const SWITCHED: Record<Switch, [off: string, on: string]> = {
  locked: ["Unlock the class", "Lock the class"],
  presenting: ["Stop presenting", "Start presenting"],
  holding: ["Stop holding at predictions", "Hold at predictions"],
};

const save = (plan: ClassPlan): Promise<ClassPlan> => command("/desk/api/plan", plan);

/** Creates a class, and changes the plan of the one on show: by its switches, and in the dialog. */
export class Planner {
  private readonly dialog = find<HTMLDialogElement>("#plan-dialog");
  private readonly name = find<HTMLInputElement>("#plan-name");
  private readonly expected = find<HTMLInputElement>("#plan-expected");
  private readonly all = find<HTMLInputElement>("#plan-all");
  private readonly labs = find("#plan-labs");
  private readonly switches = [...document.querySelectorAll<HTMLElement>("[data-plan]")];
  private plan: ClassPlan = { name: "" };
  private isNew = true;
  /** A plan is sent whole, so each change waits for the one before. */
  private changes: Promise<unknown> = Promise.resolve();

  constructor() {
    for (const element of this.switches) {
      const field = element.dataset.plan as Switch;
      element.addEventListener("click", () => {
        const on = element.ariaChecked !== "true";
        void record(SWITCHED[field][on ? 1 : 0], this.change({ [field]: on }));
      });
    }
    this.all.addEventListener("change", () => {
      for (const box of this.boxes) box.checked = this.all.checked;
    });
    this.labs.addEventListener("change", () => this.showAll());
    onSubmit("#plan-form", () => this.submit());
  }

  show(plan: ClassPlan): void {
    this.plan = plan;
    for (const element of this.switches) element.ariaChecked = String(plan[element.dataset.plan as Switch] ?? false);
  }

  open(isNew: boolean): void {
    const { name = "", expected, labs }: Partial<ClassPlan> = isNew ? {} : this.plan;
    this.isNew = isNew;
    setText(find("#plan-title"), isNew ? "New class" : "Name and labs");
    setText(find("#plan-save"), isNew ? "Create the class" : "Save");
    say(find("#plan-problem"), "");
    this.name.value = name;
    this.expected.value = isNew ? "" : String(expected ?? 0);
    this.labs.replaceChildren(...shelf.tracks.map((track) => trackChoices(track, labs)));
    this.showAll();
    this.dialog.showModal();
  }

  private get boxes(): HTMLInputElement[] {
    return [...this.labs.querySelectorAll("input")];
  }

  private showAll(): void {
    this.all.checked = this.boxes.every(({ checked }) => checked);
    this.all.indeterminate = !this.all.checked && this.boxes.some(({ checked }) => checked);
  }

  private change(change: Partial<ClassPlan>): Promise<undefined> {
    const done = this.changes.then(async () => void this.show(await save({ ...this.plan, ...change })));
    this.changes = done.catch(() => {});
    return done;
  }

  private async submit(): Promise<void> {
    const button = find("#plan-save");
    if (button.ariaDisabled) return;
    const labs = this.all.checked ? undefined : this.boxes.filter(({ checked }) => checked).map(({ value }) => value);
    const choices = { name: this.name.value, expected: Number(this.expected.value), labs };
    button.ariaDisabled = "true";
    try {
      if (labs?.length === 0) throw new Error("Choose at least one lab.");
      if (this.isNew) location.assign(deskOf((await save(choices)).id));
      else await this.change(choices);
      this.dialog.close();
    } catch (error) {
      say(find("#plan-problem"), asSentence(error));
    }
    button.ariaDisabled = null;
  }
}

function trackChoices({ title, labs = [] }: Track, offered: string[] | undefined): HTMLElement {
  const choice = ({ id, title, summary, minutes }: LabCard) => {
    const box = Object.assign(el("input"), { type: "checkbox", value: id, checked: offered?.includes(id) ?? true });
    const label = el("label", "choice", box, el("span", "", plain(title), el("span", "muted", ` ${minutes}\u00a0min`)));
    return Object.assign(label, { title: plain(summary) });
  };
  return el("fieldset", "", el("legend", "eyebrow", title), ...labs.map(choice));
}
