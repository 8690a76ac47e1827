/** A key presses the control that names it in aria-keyshortcuts, unless text is being typed. */
export function startShortcuts(): void {
  document.addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const typing = (target as Element).closest(
      "input:not([type=range], [type=checkbox]), textarea, select, [contenteditable], dialog",
    );
    if (typing || ctrlKey || metaKey || altKey || event.defaultPrevented) return;
    const control = document.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(key.toUpperCase())}"]`);
    if (!control || getComputedStyle(control).display === "none" || control.closest("[inert]")) return;
    event.preventDefault();
    control.click();
  });
}
