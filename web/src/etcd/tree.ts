import { el, KeyedList, setText } from "../dom";
import type { KeyRow } from "../wire";

/** What the sandbox lists of a folder at first, and by how much "more" multiplies it. */
const PAGE = 200;
const GROWTH = 4;

const idOf = (row: KeyRow): string => `${row.more ? "more" : row.keys ? "folder" : "key"} ${row.key}`;

/** The rows of the key tree. The sandbox works out which are visible. */
export class Tree {
  readonly element = el("div", "etcd-tree");
  /** How many entries of each open folder are listed. */
  readonly open = new Map([["/registry/", PAGE]]);
  private readonly list: KeyedList<KeyRow>;
  /** What each row shows, so that thousands of them cost little to leave alone. */
  private readonly states = new WeakMap<HTMLElement, string>();
  private rows: KeyRow[] = [];
  private selected = "";
  /** The row that the keyboard is on. */
  private active = "";
  private serial = 0;

  constructor(
    private readonly onFold: () => void,
    private readonly onSelect: (key: string) => void,
  ) {
    this.element.role = "tree";
    this.element.ariaLabel = "Keys";
    this.element.tabIndex = 0;
    this.element.addEventListener("keydown", (event) => this.press(event));
    this.list = new KeyedList(
      this.element,
      idOf,
      (row) => this.create(row),
      (item, row) => this.update(item, row),
    );
  }

  show(rows: KeyRow[]): void {
    this.rows = rows;
    this.element.hidden = rows.length === 0;
    this.element.removeAttribute("aria-activedescendant");
    this.list.render(rows);
  }

  private create(row: KeyRow): HTMLElement {
    const item = el("div", "etcd-row", el("span", "clip"), el("span", "muted"));
    item.id = `etcd-row-${this.serial++}`;
    item.role = "treeitem";
    item.title = row.key;
    item.classList.toggle("etcd-more", Boolean(row.more));
    item.addEventListener("click", () => this.activate(row));
    return item;
  }

  private update(item: HTMLElement, row: KeyRow): void {
    const isKey = !row.keys && !row.more;
    const [selected, active] = [isKey && row.key === this.selected, idOf(row) === this.active];
    const expanded = row.keys ? String(this.open.has(row.key)) : null;
    if (active) this.element.setAttribute("aria-activedescendant", item.id);
    const state = JSON.stringify([row, selected, active, expanded]);
    if (this.states.get(item) === state) return;
    this.states.set(item, state);
    const [name, detail] = item.children;
    if (name) setText(name, row.more ? `Show more (${row.more} left)` : row.name);
    if (detail) setText(detail, row.keys ? String(row.keys) : isKey ? `r${row.revision}` : "");
    item.style.setProperty("--depth", String(row.depth));
    item.ariaLevel = String(row.depth + 1);
    item.ariaExpanded = expanded;
    item.ariaSelected = isKey ? String(selected) : null;
    item.classList.toggle("active", active);
    // Two names for one animation, so that each write starts it again.
    const { revision, written } = item.dataset;
    if (revision && Number(revision) < (row.revision ?? 0)) item.dataset.written = written === "a" ? "b" : "a";
    item.dataset.revision = String(row.revision ?? 0);
  }

  private activate(row: KeyRow): void {
    this.active = idOf(row);
    if (row.more) this.open.set(row.key, (this.open.get(row.key) ?? PAGE) * GROWTH);
    else if (!row.keys) this.selected = row.key;
    else if (!this.open.delete(row.key)) this.open.set(row.key, PAGE);
    this.show(this.rows);
    if (row.keys || row.more) this.onFold();
    else this.onSelect(row.key);
  }

  private press(event: KeyboardEvent): void {
    const at = this.rows.findIndex((row) => idOf(row) === this.active);
    const row = this.rows[at];
    const isOpen = row?.keys ? this.open.has(row.key) : undefined;
    const parent = () => this.rows.findLastIndex((other, i) => i < at && other.depth < (row?.depth ?? 0));
    const moves: Record<string, (() => number | "activate") | undefined> = {
      ArrowDown: () => at + 1,
      ArrowUp: () => at - 1,
      PageDown: () => Math.min(at + 10, this.rows.length - 1),
      PageUp: () => Math.max(at - 10, 0),
      Home: () => 0,
      End: () => this.rows.length - 1,
      ArrowRight: () => (isOpen === false ? "activate" : isOpen ? at + 1 : at),
      ArrowLeft: () => (isOpen ? "activate" : parent()),
      Enter: () => "activate",
      " ": () => "activate",
    };
    const move = moves[event.key]?.();
    if (move === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    const next = move === "activate" ? row : this.rows[move];
    if (!next) return;
    if (move === "activate") {
      this.activate(next);
      return;
    }
    this.active = idOf(next);
    this.show(this.rows);
    this.element.children[move]?.scrollIntoView({ block: "nearest" });
  }
}
