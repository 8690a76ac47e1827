import { styleNonce } from "../dom";

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

function createElement(tag: string, options?: ElementCreationOptions): HTMLElement {
  const element = Document.prototype.createElement.call(document, tag, options);
  if (tag === "style") element.nonce = styleNonce();
  if (tag === "span") element.setAttribute = setAttribute;
  return element;
}

/**
 * xterm.js has no option for a nonce, and colours some text through style attributes. The content
 * security policy would refuse both. Its documentOverride option reaches neither the scrollbar nor
 * the rows, so the real document is adapted. Parsed markup gains nothing from this.
 */
export function admitTerminalStyles(): void {
  Object.defineProperty(document, "createElement", { value: createElement });
}
