import { call } from "../api";
import { find, setText } from "../dom";
import { reason } from "../format";
import type { Part } from "../page";
import type { Status } from "../wire";

/** The ways to replace the whole cluster. */
export class Restart implements Part {
  private readonly dialog = find<HTMLDialogElement>("#reset-dialog");

  constructor(private readonly setBusy: (busy: boolean) => void) {
    find("#reset").addEventListener("click", () => this.ask(""));
    find("#reset-cancel").addEventListener("click", () => this.dialog.close());
    find("#reset-confirm").addEventListener("click", () => void this.reset());
  }

  showStatus(status: Status | undefined): void {
    find<HTMLButtonElement>("#reset").disabled = !status;
  }

  private ask(error: string): void {
    find("#reset-error").hidden = !error;
    setText(find("#reset-error"), error);
    this.dialog.showModal();
  }

  private async reset(): Promise<void> {
    this.dialog.close();
    this.setBusy(true);
    await call("/api/reset", { method: "POST" }).catch((error) => this.ask(`The reset failed: ${reason(error)}`));
    this.setBusy(false);
  }
}
