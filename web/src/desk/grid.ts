import { find, KeyedList, setText } from "../dom";
import type { Learner } from "../wire";
import { asBefore, sorted } from "./roster";
import { createRow, updateRow } from "./row";

const MOVES: Record<string, number> = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -1e9, End: 1e9 };

/** The table of learners, and which of them are selected. Only one row is in the tab order; arrows move among them. */
export class Grid {
  private learners: Learner[] = [];
  private chosen = new Set<string>();
  /** The seat whose row is in the tab order, and the one that Shift extends a selection from. */
  private current = "";
  private anchor = "";
  private readonly body = find("#rows");
  private readonly order = find<HTMLSelectElement>("#sort");
  private readonly all = find<HTMLInputElement>("#select-all");
  private readonly rows = new KeyedList<Learner>(
    this.body,
    ({ seat }) => seat,
    createRow,
    (row, learner) => this.update(row, learner),
  );

  constructor(private readonly changed: () => void) {
    this.order.addEventListener("change", () => this.show(this.learners, true));
    this.all.addEventListener("change", () => this.select(this.all.checked ? this.learners : []));
    this.body.addEventListener("click", (event) => this.click(event));
    this.body.addEventListener("keydown", (event) => this.key(event));
    this.body.addEventListener("focusin", ({ target }) => {
      this.current = seatOf(target);
      for (const row of this.body.querySelectorAll<HTMLElement>("tr")) this.setTabStop(row);
    });
  }

  get selected(): Learner[] {
    return this.learners.filter(({ seat }) => this.chosen.has(seat));
  }

  select(learners: Learner[]): void {
    this.chosen = new Set(learners.map(({ seat }) => seat));
    this.render();
  }

  show(learners: Learner[], mustSort = false): void {
    const wanted = sorted(learners, this.order.value);
    this.learners = mustSort || !this.isInUse ? wanted : asBefore(wanted, this.learners);
    const here = learners.filter(({ present }) => present).length;
    setText(find("#headcount"), learners.length ? `${learners.length} joined · ${here} with the page open` : "");
    find("#nobody").hidden = learners.length > 0;
    this.render();
  }

  /** No row may move from under the pointer, the keyboard or a selection of text. */
  private get isInUse(): boolean {
    const text = getSelection();
    return (
      this.body.matches(":hover, :has(:focus-visible)") ||
      (text?.type === "Range" && this.body.contains(text.anchorNode))
    );
  }

  private render(): void {
    const { learners, body } = this;
    if (!learners.some(({ seat }) => seat === this.current)) this.current = learners[0]?.seat ?? "";
    const focused = document.activeElement;
    const hadFocus = focused instanceof HTMLElement && body.contains(focused);
    this.rows.render(learners);
    // An element that is moved loses the focus.
    if (hadFocus && document.activeElement !== focused)
      (focused.isConnected ? focused : this.all).focus({ preventScroll: true });
    const count = this.selected.length;
    this.all.checked = count > 0 && count === learners.length;
    this.all.indeterminate = count > 0 && !this.all.checked;
    this.changed();
  }

  private update(row: HTMLElement, learner: Learner): void {
    updateRow(row, learner);
    find<HTMLInputElement>("input", row).checked = this.chosen.has(learner.seat);
    this.setTabStop(row);
  }

  private setTabStop(row: HTMLElement): void {
    const index = row.dataset.seat === this.current ? 0 : -1;
    for (const stop of row.querySelectorAll<HTMLElement>("input, a"))
      if (stop.tabIndex !== index) stop.tabIndex = index;
  }

  private click({ target, shiftKey }: MouseEvent): void {
    const cell = (target as Element).closest(".pick, .who");
    if (!cell || (cell.matches(".who") && !shiftKey && getSelection()?.type === "Range")) return;
    const seat = seatOf(target);
    const seats = this.learners.map((learner) => learner.seat);
    const ends = [seats.indexOf(seat), seats.indexOf(shiftKey && seats.includes(this.anchor) ? this.anchor : seat)];
    const adding = !this.chosen.has(seat);
    for (const each of seats.slice(Math.min(...ends), Math.max(...ends) + 1))
      this.chosen[adding ? "add" : "delete"](each);
    this.anchor = seat;
    this.render();
  }

  private key(event: KeyboardEvent): void {
    if (event.key === "Escape") this.select([]);
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const target = event.target as HTMLElement;
    const column = [...this.body.querySelectorAll<HTMLElement>(target.localName)];
    column[Math.min(Math.max(column.indexOf(target) + move, 0), column.length - 1)]?.focus();
  }
}

const seatOf = (target: EventTarget | null): string => (target as Element).closest("tr")?.dataset.seat ?? "";
