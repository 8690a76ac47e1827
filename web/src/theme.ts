import { el } from "./dom";

/** A colour token, such as "--accent", as a canvas needs it. */
export function colour(token: string): string {
  const probe = document.body.appendChild(el("i"));
  probe.style.color = `var(${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** Calls back when the theme or the text size has changed. */
export function onAppearance(changed: () => void): void {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed);
  new MutationObserver(changed).observe(document.documentElement, { attributeFilter: ["data-theme", "data-size"] });
}
