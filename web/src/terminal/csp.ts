import { styleNonce } from "../dom";

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

function createElement(tag: string): HTMLElement {
  const element = document.createElement(tag);
  if (tag === "style") element.nonce = styleNonce();
  if (tag === "span") element.setAttribute = setAttribute;
  return element;
}

/**
 * The document as xterm.js should see it. The library has no option for a nonce, and colours
 * 24-bit text through style attributes. The content security policy would refuse both.
 */
export const policyDocument: Document = new Proxy(document, {
  get(target, property) {
    if (property === "createElement") return createElement;
    const value = Reflect.get(target, property);
    return typeof value === "function" ? value.bind(target) : value;
  },
});
