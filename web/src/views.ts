import { find } from "./dom";
import type { Page, Part, StageView } from "./page";
import type { Status } from "./wire";

type Opener = (host: HTMLElement, page: Page) => StageView;

const openers: Record<string, () => Promise<Opener>> = {
  etcd: async () => (await import("./etcd/view")).openEtcdView,
  signals: async () => (await import("./signals/view")).openSignalsView,
};

/** The tabs of the middle pane. A view is loaded when it is first shown. */
export class Views implements Part {
  private readonly tabs = [...document.querySelectorAll<HTMLElement>("[data-view]")];
  private readonly views = new Map<string, Promise<StageView>>();
  private status: Status | undefined;

  constructor(private readonly page: Page) {
    for (const tab of this.tabs) tab.addEventListener("click", () => this.show(tab.dataset.view ?? ""));
  }

  showStatus(status: Status | undefined): void {
    this.status = status;
    for (const view of this.views.values()) void view.then((v) => v.showStatus?.(status));
  }

  show(shown: string): void {
    for (const { dataset } of this.tabs) find(`#view-${dataset.view}`).hidden = dataset.view !== shown;
    const opener = openers[shown];
    if (opener && !this.views.has(shown)) {
      this.views.set(
        shown,
        opener().then((open) => open(find(`#view-${shown}`), this.page)),
      );
      this.showStatus(this.status);
    }
    for (const [name, view] of this.views) void view.then((v) => v.setVisible(name === shown));
  }
}
