import morphdom from "morphdom";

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

export function button(className: string, clicked: () => void, ...children: Child[]): HTMLButtonElement {
  const element = el("button", className, ...children);
  element.type = "button";
  element.addEventListener("click", clicked);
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

/** Sets an element's text, and hides it while there is none. */
export function say(element: HTMLElement, text: string | undefined): void {
  element.hidden = !text;
  setText(element, text ?? "");
}

export const onClick = (selector: string, action: () => unknown): void =>
  find(selector).addEventListener("click", action);

/** The content security policy lets no form be sent, so a script takes each over. */
export function onSubmit(selector: string, action: () => unknown): void {
  find(selector).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

/** A tone picks both a colour and the shape of the mark inside the element. */
export type Tone = "ok" | "patched" | "skipped" | "retry" | "bad" | "busy" | "idle" | "paused" | "fault";

export function toned<T extends HTMLElement>(tone: Tone, element: T): T {
  element.dataset.tone = tone;
  return element;
}

export const mark = (): HTMLElement => el("i", "mark");

/** Sets data attributes. Clicks are handled by these, so an element that is patched in place needs no new listener. */
export function tagged<T extends HTMLElement>(element: T, data: Record<string, string | number | undefined>): T {
  for (const [name, value] of Object.entries(data)) if (value !== undefined) element.dataset[name] = String(value);
  return element;
}

/** A button that does what its data attributes say. */
export function control(
  data: Record<string, string | number | undefined>,
  className: string,
  ...children: Child[]
): HTMLButtonElement {
  const element = tagged(el("button", className, ...children), data);
  element.type = "button";
  return element;
}

/** Gives a host new children, but keeps the elements that stay, with their focus, scroll position and folds. */
export function patch(host: HTMLElement, ...children: Child[]): void {
  morphdom(host, el("div", "", ...children), {
    childrenOnly: true,
    onBeforeElUpdated(old, fresh) {
      if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
      // The content security policy refuses a style that is copied as an attribute.
      if (fresh.style.length > 0) old.style.cssText = fresh.style.cssText;
      return !old.isEqualNode(fresh);
    },
  });
}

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
