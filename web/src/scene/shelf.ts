import { control, el, find, KeyedList, patch } from "../dom";
import { qualified } from "../format";
import type { Object as ApiObject } from "../wire";

/** Beyond this many items a shelf only counts. */
const ITEMS_SHOWN = 60;

export function nameOf({ key, namespace, name }: ApiObject): HTMLElement {
  const element = control({ key }, "item-name clip", qualified(namespace, name));
  element.title = `${namespace}/${name}`;
  return element;
}

/** A list of objects that live only in etcd. An item's rows are drawn again only when it changes. */
export class Shelf<T> {
  private readonly host: HTMLElement;
  private readonly items: KeyedList<T>;

  /** create may add lasting parts to an item, which follow its rows. */
  constructor(
    selector: string,
    key: (item: T) => string,
    rows: (item: T) => HTMLElement[],
    create: (item: T) => HTMLElement = () => el("div", "item"),
  ) {
    const drawn = new WeakMap<HTMLElement, string>();
    this.host = find(selector);
    this.items = new KeyedList(this.host, key, create, (element, item) => {
      const state = JSON.stringify(item);
      if (drawn.get(element) === state) return;
      if (!drawn.has(element)) element.prepend(el("div", "rows"));
      drawn.set(element, state);
      patch(find(".rows", element), ...rows(item));
    });
  }

  render(items: readonly T[]): void {
    this.items.render(items.slice(0, ITEMS_SHOWN));
    if (items.length > ITEMS_SHOWN) this.host.dataset.more = `+${items.length - ITEMS_SHOWN} more`;
    else delete this.host.dataset.more;
  }
}
