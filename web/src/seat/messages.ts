import { el, find, onClick, patch, setText } from "../dom";
import { hourAndMinute } from "../format";
import { recall, remember } from "../layout/settings";
import type { Notice, Presence } from "../wire";

/** How many unread messages stand over the workbench. The dialog has all. */
const SHOWN = 3;

const row = ({ time, text }: Notice): HTMLElement =>
  el("li", "", el("time", "muted", hourAndMinute(time)), el("bdi", "", text));

/** The instructor's messages. A new one stays in sight until it is acknowledged, and takes no focus. */
export class Messages {
  private all: Notice[] = [];
  /** The time of the latest that was acknowledged. */
  private read = Number(recall("read")) || 0;

  constructor() {
    onClick("#open-messages", () => find<HTMLDialogElement>("#messages").showModal());
    onClick("#unread-ok", () => {
      this.read = Math.max(...this.all.map(({ time }) => Date.parse(time)));
      remember("read", String(this.read));
      this.render();
      find("#open-messages").focus();
    });
  }

  show({ notices = [] }: Presence): void {
    const latest = notices.at(-1);
    if (!latest || latest.time === this.all.at(-1)?.time) return;
    this.all = notices;
    if (Date.parse(latest.time) > this.read) setText(find("#seat-news"), `Message: ${latest.text}`);
    this.render();
  }

  private render(): void {
    const unread = this.all.filter(({ time }) => Date.parse(time) > this.read);
    find("#open-messages").hidden = false;
    find("#unread").hidden = unread.length === 0;
    patch(find("#unread-list"), ...unread.slice(-SHOWN).map(row));
    patch(find("#message-list"), ...this.all.toReversed().map(row));
  }
}
