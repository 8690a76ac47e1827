import type { Page, StageView } from "../page";

export function openSignalsView(_host: HTMLElement, _page: Page): StageView {
  return { setVisible() {} };
}
