export type Child = Node | string | false | undefined;

/** Builds an element. Strings become text nodes, so cluster data is never parsed as markup. */
export function el<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

export function button(className: string, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = el("button", className, ...children);
  element.type = "button";
  element.addEventListener("click", onClick);
  return element;
}

/** Finds an element that the markup is known to hold. */
export function find<T extends Element = HTMLElement>(selector: string, root: ParentNode = document): T {
  const element = root.querySelector<T>(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

/** Leaves equal text alone, so that a selection survives and a live region stays quiet. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** A tone picks both a colour and the shape of the mark inside the element. */
export type Tone = "ok" | "patched" | "skipped" | "retry" | "bad" | "busy" | "idle" | "paused";

export function toned<T extends HTMLElement>(tone: Tone, element: T): T {
  element.dataset.tone = tone;
  return element;
}

export const mark = (): HTMLElement => el("i", "mark");

/** Keeps one child of a parent for each item. Children that stay keep their focus and scroll position. */
export class KeyedList<T> {
  private children = new Map<string, HTMLElement>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly key: (item: T) => string,
    private readonly create: (item: T) => HTMLElement,
    private readonly update: (element: HTMLElement, item: T) => void,
  ) {}

  render(items: readonly T[]): void {
    const next = new Map<string, HTMLElement>();
    for (const item of items) {
      const element = this.children.get(this.key(item)) ?? this.create(item);
      this.update(element, item);
      next.set(this.key(item), element);
    }
    for (const [key, element] of this.children) if (!next.has(key)) element.remove();
    let cursor = this.parent.firstElementChild;
    for (const element of next.values()) {
      if (element === cursor) cursor = cursor.nextElementSibling;
      else this.parent.insertBefore(element, cursor);
    }
    this.children = next;
  }
}

/** The nonce that lets a library's style elements pass the content security policy. */
export const styleNonce = (): string => find("#script").nonce ?? "";
