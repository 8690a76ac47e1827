import { find, setText } from "../dom";
import type { Panes } from "../layout/panes";
import type { Panel, World } from "./panel";
import { Timeline } from "./timeline";

const POLL_MS = 1000;
/** How many panels Back leads through. */
const DEPTH = 20;

/** The pane beside the scene: the inspector while something is selected, and under it the timeline. */
export class Side {
  private readonly timeline: Timeline;
  private readonly inspector = find("#inspector");
  private readonly body = find("#inspector-body");
  private panels: Panel[] = [];
  private opener: Element | null = null;

  constructor(
    world: World,
    private readonly panes: Panes,
    setFilter: (component: string) => void,
  ) {
    this.timeline = new Timeline(world, setFilter);
    find("#inspector-back").addEventListener("click", () => this.show(this.panels.slice(0, -1)));
    find("#inspector-close").addEventListener("click", () => this.show([]));
    this.inspector.addEventListener("keydown", ({ key }) => key === "Escape" && this.show([]));
    find("#toggle-timeline").addEventListener("click", () => {
      panes.set("timeline", this.panels.length > 0 || !panes.isOpen("timeline"));
      this.show([]);
    });
    find("#trace-close").addEventListener("click", () => {
      panes.set("timeline", false);
      find("#toggle-timeline").focus();
    });
    setInterval(() => !document.hidden && this.panel?.poll(), POLL_MS);
  }

  get panel(): Panel | undefined {
    return this.panels.at(-1);
  }

  draw(): void {
    if (this.panel) this.panel.draw();
    else if (this.panes.isOpen("timeline")) this.timeline.render();
  }

  /** A panel that is opened from another can lead back to it. */
  open(panel: Panel, from: Element | null): void {
    const within = this.inspector.contains(from);
    this.opener?.classList.remove("selected");
    if (!within) {
      this.opener = from;
      from?.classList.add("selected");
    }
    this.show([...(within ? this.panels.slice(-DEPTH) : []), panel]);
  }

  /** As open, but the focus stays where it is. */
  reveal(panel: Panel): void {
    this.show([panel], false);
  }

  close(): void {
    this.show([]);
  }

  private show(panels: Panel[], takeFocus = true): void {
    const hadFocus = this.inspector.contains(document.activeElement);
    this.panels = panels;
    const { panel } = this;
    this.inspector.hidden = !panel;
    // The list is covered and not hidden, so it keeps its scroll position.
    find("#trace").inert = Boolean(panel);
    this.panes.setSelected(Boolean(panel));
    find("#inspector-back").hidden = panels.length < 2 && !this.panes.isOpen("timeline");
    setText(find("#inspector-title"), panel?.title ?? "");
    this.body.replaceChildren(...(panel ? [panel.element] : []));
    this.draw();
    this.body.scrollTop = 0;
    if (panel) {
      if (takeFocus) find("#inspector-title").focus();
      return;
    }
    this.opener?.classList.remove("selected");
    if (hadFocus && this.opener instanceof HTMLElement) this.opener.focus();
  }
}
