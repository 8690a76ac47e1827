import { get } from "../api";
import { el, find, patch } from "../dom";
import { reason } from "../format";
import { muted, note } from "../side/parts";
import type { Term } from "../wire";
import { prose, sentence } from "./prose";

/** The gap that a popover keeps from its term and from the window's edge, in pixels. */
const MARGIN = 8;

/** The terms: one in a popover, or all in a dialog. They are fetched when first wanted. */
export class Glossary {
  private readonly dialog = find<HTMLDialogElement>("#glossary");
  private readonly popover = find("#term");
  private readonly search = find<HTMLInputElement>("#glossary-search");
  private terms: Term[] | undefined;
  private problem = "";
  private opener: HTMLElement | undefined;

  constructor() {
    this.search.addEventListener("input", () => this.render());
    this.popover.addEventListener("beforetoggle", ({ newState }) => {
      if (newState === "closed" && this.popover.contains(document.activeElement))
        queueMicrotask(() => this.dialog.open || this.opener?.focus({ preventScroll: true }));
    });
    this.popover.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget instanceof Node && !this.popover.contains(relatedTarget)) setTimeout(() => this.hide());
    });
  }

  /** The lab files have been loaded again. */
  forget(): void {
    this.terms = undefined;
    if (this.dialog.open) void this.load().then(() => this.render());
  }

  async open(): Promise<void> {
    this.hide();
    this.search.value = "";
    this.render();
    this.dialog.showModal();
    await this.load();
    this.render();
  }

  async explain(id: string, link: HTMLElement): Promise<void> {
    if (this.dialog.open) {
      this.search.value = "";
      this.render();
      this.dialog.querySelector<HTMLElement>(`#term-${CSS.escape(id)}`)?.focus();
      return;
    }
    const nested = this.popover.contains(link);
    if (!nested) this.opener = link;
    await this.load();
    const term = this.terms?.find((term) => term.id === id);
    find("#term-title").replaceChildren(el("span", "", ...sentence(term?.title ?? id)));
    find("#term-text").replaceChildren(prose(term?.text) || muted(this.problem || "The glossary has no such entry."));
    this.popover.togglePopover(true);
    this.place();
    this.popover.focus();
  }

  hide(): void {
    this.popover.togglePopover(false);
  }

  /** Below the term, or above it where there is no room. */
  private place(): void {
    const { left = 0, top = 0, bottom = 0 } = this.opener?.getBoundingClientRect() ?? {};
    const { style, offsetWidth, offsetHeight } = this.popover;
    const below = bottom + offsetHeight + 2 * MARGIN <= innerHeight;
    style.left = `${Math.max(Math.min(left, innerWidth - offsetWidth - MARGIN), MARGIN)}px`;
    style.top = `${below ? bottom + MARGIN : Math.max(top - offsetHeight - MARGIN, MARGIN)}px`;
  }

  private async load(): Promise<void> {
    try {
      this.terms ??= (await get<Term[] | null>("/api/labs/glossary")) ?? [];
      this.problem = "";
    } catch (error) {
      this.problem = reason(error);
    }
  }

  private render(): void {
    const wanted = this.search.value.trim().toLowerCase();
    const entries = (this.terms ?? [])
      .map(({ id, title, text }) =>
        Object.assign(el("section", "", el("h3", "", ...sentence(title)), prose(text)), {
          id: `term-${id}`,
          tabIndex: -1,
        }),
      )
      .filter((entry) => entry.textContent.toLowerCase().includes(wanted));
    const named = (entry: HTMLElement) => Number(entry.firstChild?.textContent?.toLowerCase().includes(wanted));
    patch(
      find("#glossary-list"),
      note("bad", this.problem),
      entries.length === 0 && !this.problem && muted(this.terms ? "No term matches." : "Loading…"),
      ...entries.sort((a, b) => named(b) - named(a)),
    );
  }
}
