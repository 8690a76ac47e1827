import type { Page, StageView } from "../page";

export function openEtcdView(_host: HTMLElement, _page: Page): StageView {
  return { setVisible() {} };
}
