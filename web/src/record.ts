import { call } from "./api";
import { el, find, onClick, say, setText } from "./dom";
import { reason } from "./format";

/** A browser may still be reading a download's address after the click. */
const DOWNLOAD_MS = 60_000;

/** The menu's way to a recording. The page fetches the file itself, so that it can say why that failed. */
export class RecordDialog {
  private readonly opener = find<HTMLButtonElement>("#record");
  private readonly dialog = find<HTMLDialogElement>("#record-dialog");
  private readonly confirm = find("#record-confirm");
  private saving: AbortController | undefined;

  constructor() {
    onClick("#record", () => {
      say(find("#record-error"), undefined);
      this.dialog.showModal();
    });
    onClick("#record-cancel", () => this.dialog.close());
    onClick("#record-confirm", () => this.saving ?? this.save());
    this.dialog.addEventListener("close", () => this.saving?.abort());
  }

  setAvailable(available: boolean): void {
    this.opener.disabled = !available;
  }

  private async save(): Promise<void> {
    const saving = new AbortController();
    this.setSaving(saving);
    try {
      const response = await call("/api/recording", { signal: saving.signal });
      const href = URL.createObjectURL(await response.blob());
      const download = /filename="(.*)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
      Object.assign(el("a"), { href, download: download ?? "recording.html" }).click();
      setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
      this.dialog.close();
    } catch (error) {
      if (!saving.signal.aborted) say(find("#record-error"), `It was not saved. ${reason(error)}`);
    }
    this.setSaving(undefined);
  }

  private setSaving(saving: AbortController | undefined): void {
    this.saving = saving;
    this.confirm.ariaDisabled = String(Boolean(saving));
    setText(this.confirm, saving ? "Saving…" : "Save");
  }
}
