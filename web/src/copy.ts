import { el, find, setText } from "./dom";

/** Reports whether it could. navigator.clipboard needs TLS, which a server in a classroom often lacks. */
export function copy(text: string, trigger: HTMLElement): boolean {
  const field = Object.assign(el("textarea", "offscreen"), { value: text, readOnly: true });
  // All that is outside an open dialog is inert.
  trigger.after(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  trigger.focus();
  return copied;
}

/** Opens a dialog whose link is a credential, and so is shown only on request. */
export function openWithLink(dialog: HTMLDialogElement, link: string): void {
  const box = dialog.querySelector(".secret-link");
  if (box) {
    const [trigger, status] = [find("button", box), find("[role=status]", box)];
    const fold = find<HTMLDetailsElement>("details", box);
    fold.open = false;
    setText(find("code", box), link);
    setText(status, "");
    trigger.onclick = () => {
      const copied = copy(link, trigger);
      setText(status, copied ? "Copied." : "The browser refused. Copy it from below.");
      fold.open ||= !copied;
    };
  }
  dialog.showModal();
}
