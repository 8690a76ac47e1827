import { command } from "../api";
import { type Child, el, find, patch } from "../dom";
import { reason } from "../format";
import { note } from "../side/parts";
import type { LabCard, LabStart } from "../wire";
import { cardFacts, cardProgress, isUnderWay, startButton } from "./card";
import { action, sentence } from "./prose";

/** Starts labs, and holds the dialog that offers one or asks before anything is replaced. */
export class Starter {
  private readonly dialog = find<HTMLDialogElement>("#lab-dialog");
  private asked: LabStart | undefined;
  private busy = false;

  constructor(private readonly started: (request: LabStart) => void) {}

  offer(id: string, lab: LabCard | undefined, isOpen: boolean): void {
    if (!lab) {
      const all = action("catalogue", undefined, "button primary", "All labs");
      this.show("No such lab", [el("p", "", `There is no lab called “${id.slice(0, 80)}”.`)], all);
      return;
    }
    this.show(
      lab.title,
      [el("p", "", ...sentence(lab.summary)), cardFacts(lab), el("p", "", cardProgress(lab)), note("retry", lab.unmet)],
      isUnderWay(lab) && !lab.unmet && action("start", lab.id, "button", "Start over"),
      isOpen ? action("close", undefined, "button primary", "Return to it") : startButton(lab, "button primary"),
    );
  }

  confirm(): void {
    if (!this.asked) return;
    // Saving the present cluster takes a moment.
    Object.assign(find("#lab-dialog [data-act=confirm]"), { ariaDisabled: "true", textContent: "Starting…" });
    void this.start(this.asked);
  }

  async start(request: LabStart): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    try {
      const { ask } = await command<LabStart>("/api/lab/start", request);
      this.asked = ask ? { ...request, confirm: true } : undefined;
      const yes = action("confirm", undefined, "button primary", "Go on");
      if (ask)
        this.show(
          request.resume ? "Rebuild the lab's cluster?" : "Start on a new cluster?",
          [el("p", "", ...sentence(ask))],
          yes,
        );
      else this.started(request);
    } catch (error) {
      this.show("The lab did not start", [note("bad", reason(error))]);
    }
    this.busy = false;
  }

  private show(title: string, body: Child[], ...actions: Child[]): void {
    patch(find("#lab-dialog-title"), ...sentence(title));
    patch(find("#lab-dialog-text"), ...body);
    patch(find("#lab-dialog-actions"), ...actions);
    if (!this.dialog.open) this.dialog.showModal();
    // A second Enter must not confirm what has not been read.
    find("#lab-dialog-cancel").focus();
  }
}
