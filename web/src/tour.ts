import { find, setText } from "./dom";
import { recall, remember } from "./layout/settings";

/** The first steps in the lesson pane, one page at a time. */
export function startTour(): void {
  const pages = [...document.querySelectorAll<HTMLElement>(".tour-page")];
  const [back, next] = [find<HTMLButtonElement>("#tour-back"), find<HTMLButtonElement>("#tour-next")];
  let shown = 0;

  function show(wanted: number): void {
    shown = Math.min(Math.max(wanted, 0), pages.length - 1);
    for (const [i, page] of pages.entries()) page.hidden = i !== shown;
    back.ariaDisabled = String(shown === 0);
    next.ariaDisabled = String(shown === pages.length - 1);
    setText(find("#tour-place"), `${shown + 1} of ${pages.length}`);
    find<HTMLProgressElement>("#tour-progress").value = (shown + 1) / pages.length;
    remember("tour", String(shown));
  }

  back.addEventListener("click", () => show(shown - 1));
  next.addEventListener("click", () => show(shown + 1));
  addEventListener("playground:applied", () => shown === 0 && show(1));
  show(Number(recall("tour")) || 0);
}
