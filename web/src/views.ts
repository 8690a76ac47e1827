import { el, find } from "./dom";
import type { Page, Part, StageView } from "./page";
import type { Status } from "./wire";

type Opener = (host: HTMLElement, page: Page) => StageView;

export type Openers = Record<string, () => Promise<Opener>>;

/** The tabs of the middle pane. A view with an opener is loaded when it is first shown. */
export class Views implements Part {
  private readonly tabs = [...document.querySelectorAll<HTMLElement>(".top-bar [data-view]")];
  private readonly loading = new Set<string>();
  private shown = "cluster";
  private innerTab: string | undefined;
  private status: Status | undefined;

  constructor(
    private readonly page: Page,
    private readonly views: Map<string, StageView>,
    private readonly openers: Openers,
  ) {
    for (const tab of this.tabs) tab.addEventListener("click", () => this.show(tab.dataset.view ?? ""));
  }

  showStatus(status: Status | undefined): void {
    this.status = status;
    for (const view of this.views.values()) view.showStatus?.(status);
  }

  /** With no inner tab, a view shows the one that it showed last. */
  show(shown: string, innerTab?: string): void {
    this.shown = shown;
    this.innerTab = innerTab;
    if (innerTab) this.views.get(shown)?.showTab?.(innerTab);
    for (const tab of this.tabs) {
      const { view = "" } = tab.dataset;
      tab.ariaPressed = String(view === shown);
      // The diagram keeps its layout while covered, since its wires are measured from it.
      find(`#view-${view}`)[view === "cluster" ? "inert" : "hidden"] = view !== shown;
    }
    for (const [name, view] of this.views) view.setVisible(name === shown);
    if (!this.views.has(shown) && !this.loading.has(shown)) void this.load(shown);
  }

  private async load(name: string): Promise<void> {
    const opener = this.openers[name];
    if (!opener) return;
    const host = find(`#view-${name}`);
    this.loading.add(name);
    try {
      const open = await opener();
      host.replaceChildren();
      this.views.set(name, open(host, this.page));
      this.showStatus(this.status);
      this.show(this.shown, this.innerTab);
    } catch (error) {
      host.replaceChildren(el("p", "empty", "This view could not be loaded. Reload the page to try again."));
      console.error(error);
    }
    this.loading.delete(name);
  }
}
