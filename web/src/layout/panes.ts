import { find } from "../dom";
import { recall, remember } from "./settings";
import { type Split, splitter } from "./splitter";

type Name = "lesson" | "timeline" | "dock";

/** Below this width the diagram would be too small between two panes. */
const roomForBoth = matchMedia("(width >= 1600px)");
const roomForOne = matchMedia("(width >= 1200px), (width < 1000px)");

const SPLITS: (Pick<Split, "side" | "property" | "range"> & { handle: string; pane: string })[] = [
  { handle: "#split-lesson", pane: "#lesson", side: "left", property: "--lesson-width", range: [14, 40] },
  { handle: "#split-side", pane: "#side", side: "right", property: "--side-width", range: [18, 55] },
  { handle: "#split-dock", pane: "#dock-pane", side: "below", property: "--dock-height", range: [15, 80] },
];

/** Which panes are open, and how large. The style sheet lays them out by the grid's classes. */
export class Panes {
  private readonly grid = find("#panes");
  private readonly open: Record<Name, boolean> = {
    lesson: roomForOne.matches,
    timeline: false,
    dock: true,
  };
  private selected = false;
  /** The learner has asked for the lesson although the right pane is open. */
  private insists = false;
  /** A lab is read beside the inspector, at any width. */
  private inLab = false;

  constructor() {
    for (const name of Object.keys(this.open) as Name[])
      this.open[name] = (recall(name) ?? String(this.open[name])) === "true";
    const { grid } = this;
    for (const { handle, pane, ...split } of SPLITS) {
      // A recording has only the pane on the right.
      if (grid.querySelector(pane)) splitter({ grid, handle: find(handle), pane: find(pane), ...split });
    }
    for (const toggle of document.querySelectorAll<HTMLElement>("[data-toggle]")) {
      const name = toggle.dataset.toggle as Name;
      toggle.addEventListener("click", () => {
        this.set(name, !this.isOpen(name));
        const toggles = [...document.querySelectorAll<HTMLElement>(`[data-toggle="${name}"]`)];
        if (!toggle.checkVisibility()) toggles.find((other) => other.checkVisibility())?.focus();
      });
    }
    roomForBoth.addEventListener("change", () => this.render());
    this.render();
  }

  isOpen(name: Name): boolean {
    const crowded = (this.selected || this.open.timeline) && !roomForBoth.matches && !this.insists && !this.inLab;
    return this.open[name] && !(name === "lesson" && crowded);
  }

  set(name: Name, open: boolean): void {
    this.open[name] = open;
    if (name === "lesson") this.insists = open && (this.selected || this.open.timeline);
    remember(name, String(open));
    this.render();
  }

  setSelected(selected: boolean): void {
    this.selected = selected;
    this.render();
  }

  setInLab(inLab: boolean): void {
    this.inLab = inLab;
    this.render();
  }

  private render(): void {
    const { classList } = this.grid;
    classList.toggle("no-lesson", !this.isOpen("lesson"));
    classList.toggle("no-dock", !this.open.dock);
    classList.toggle("no-side", !this.selected && !this.open.timeline);
    find("#toggle-timeline").ariaPressed = String(this.open.timeline && !this.selected);
    for (const toggle of document.querySelectorAll<HTMLElement>("[data-toggle]")) {
      toggle.ariaExpanded = String(this.isOpen(toggle.dataset.toggle as Name));
    }
  }
}
