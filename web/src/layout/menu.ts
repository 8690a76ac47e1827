import { find } from "../dom";
import { recall, remember } from "./settings";

/** Each select with data-setting sets that data attribute of the root, which the style sheet reads. */
export function startMenu(): void {
  const root = document.documentElement;
  const menu = find("#menu");
  for (const select of menu.querySelectorAll<HTMLSelectElement>("[data-setting]")) {
    const name = select.dataset.setting ?? "";
    const apply = () => {
      if (select.value) root.dataset[name] = select.value;
      else delete root.dataset[name];
    };
    select.value = recall(name) ?? "";
    apply();
    select.addEventListener("change", () => {
      remember(name, select.value);
      apply();
    });
  }
  // Before a button's own handler, so that its dialog gives the focus back to the menu's button.
  for (const each of document.querySelectorAll<HTMLElement>(".menu"))
    each.addEventListener("click", ({ target }) => target instanceof HTMLButtonElement && each.hidePopover(), true);
  for (const opener of document.querySelectorAll(".open-help"))
    opener.addEventListener("click", () => find<HTMLDialogElement>("#help-dialog").showModal());
}
