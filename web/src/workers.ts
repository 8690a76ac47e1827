import { changeWorker, type WorkerTask } from "./api";
import { find, setText } from "./dom";
import { reason } from "./format";
import type { Machine } from "./wire";

const verbs: Record<WorkerTask, string> = { add: "Add", resize: "Resize", remove: "Remove" };

/** Asks before a worker is added, resized or removed, and stays open with the reason if that fails. */
export class WorkerDialog {
  private readonly dialog = find<HTMLDialogElement>("#worker-dialog");
  private readonly add = find<HTMLButtonElement>("#add-worker");
  private readonly confirm = find<HTMLButtonElement>("#worker-confirm");
  private readonly cpu = find<HTMLInputElement>("#worker-cpu");
  private readonly memory = find<HTMLInputElement>("#worker-memory");
  private task: WorkerTask = "add";
  private name = "";

  constructor() {
    this.add.addEventListener("click", () => this.open("add", {}));
    find("#worker-cancel").addEventListener("click", () => this.dialog.close());
    find("#worker-form").addEventListener("submit", (event) => {
      event.preventDefault();
      void this.submit();
    });
  }

  setAvailable(available: boolean): void {
    this.add.disabled = !available;
  }

  /** The present size is only a hint, since it comes from the replay and may be out of date. */
  open(task: WorkerTask, { name = "", cpu, memory }: Machine): void {
    this.task = task;
    this.name = name;
    for (const part of this.dialog.querySelectorAll<HTMLElement>("[data-task]")) {
      part.hidden = !part.dataset.task?.includes(task);
    }
    const title = `${verbs[task]} ${name || "a worker"}`;
    setText(find("#worker-title"), task === "remove" ? `${title}?` : title);
    setText(find("#worker-drain"), `kubectl drain ${name} --ignore-daemonsets`);
    setText(this.confirm, `${verbs[task]} worker`);
    this.confirm.className = task === "remove" ? "button danger" : "button primary";
    this.cpu.value = this.memory.value = "";
    this.cpu.placeholder = cpu ?? "The usual size";
    this.memory.placeholder = memory ?? "The usual size";
    this.showError("");
    this.dialog.showModal();
  }

  private async submit(): Promise<void> {
    this.confirm.disabled = true;
    try {
      await changeWorker(this.task, { name: this.name, cpu: this.cpu.value.trim(), memory: this.memory.value.trim() });
      this.dialog.close();
    } catch (error) {
      this.showError(reason(error));
      if (!this.dialog.open) this.dialog.showModal();
    }
    this.confirm.disabled = false;
  }

  private showError(text: string): void {
    find("#worker-error").hidden = !text;
    setText(find("#worker-error"), text);
  }
}
