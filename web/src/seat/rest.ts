import { find, setText } from "../dom";
import { isDemo } from "../setting";
import type { Presence } from "../wire";

function words(queue: number): [title: string, text: string] {
  if (!queue) return ["Your cluster is asleep", "Its objects, files and lab step are kept. Any key or click wakes it."];
  const time = isDemo ? " Your time begins only then." : "";
  return [
    queue > 1 ? `You are number ${queue} in the queue` : "You are next in the queue",
    `Keep this page open, and your cluster starts as soon as there is room.${time}`,
  ];
}

/** Covers the workbench while the seat has no sandbox. The seat's own bar stays in use. */
export class Rest {
  private readonly cover = find("#rest");
  private readonly covered = [find(".top-bar"), find("#panes")];
  private focused: Element | null = null;

  show({ asleep = false, queue = 0 }: Presence): void {
    const resting = asleep || queue > 0;
    const was = !this.cover.hidden;
    if (resting && !was) this.focused = document.activeElement;
    const focusIsFree = document.activeElement === document.body || this.cover.contains(document.activeElement);
    this.cover.hidden = !resting;
    for (const part of this.covered) part.inert = resting;
    if (was && !resting && focusIsFree && this.focused instanceof HTMLElement) this.focused.focus();
    if (!resting) return;
    const [title, text] = words(queue);
    setText(find("#rest-title"), title);
    setText(find("#rest-text"), text);
    // A click on it wakes the seat as any other does.
    find("#wake").hidden = !asleep;
  }
}
