const MOVES: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -1e9, End: 1e9 };

/** Makes the buttons in a host, which have tabIndex -1, a single tab stop in which the arrow keys move. */
export function roving(host: HTMLElement): void {
  host.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const buttons = [...host.querySelectorAll("button")];
    const from = buttons.indexOf(event.target as HTMLButtonElement);
    buttons[Math.min(Math.max(from + move, 0), buttons.length - 1)]?.focus();
  });
  host.addEventListener("focusin", ({ target }) => setTabStop(host, target));
}

function setTabStop(host: HTMLElement, stop: EventTarget | null | undefined): void {
  const old = host.querySelector<HTMLElement>('[tabindex="0"]');
  if (old === stop || !(stop instanceof HTMLButtonElement)) return;
  if (old) old.tabIndex = -1;
  stop.tabIndex = 0;
}

/** Call it when buttons have come or gone. usual is the tab stop while the focus is elsewhere. */
export function keepTabStop(host: HTMLElement, usual: Element | null | undefined): void {
  setTabStop(host, host.contains(document.activeElement) ? document.activeElement : usual);
}
