import { el, find } from "../dom";
import type { Page, StageView } from "../page";
import { choice } from "./choice";
import { Keys } from "./keys";
import { Members } from "./members";

export function openEtcdView(host: HTMLElement, page: Page): StageView {
  const halves = { keys: new Keys(page), raft: new Members(page) };
  let shown: keyof typeof halves = "keys";
  let visible = false;

  function arrange(): void {
    for (const [name, { element, tools, poller }] of Object.entries(halves)) {
      element.hidden = tools.hidden = name !== shown;
      poller.setVisible(visible && name === shown);
    }
  }

  const tabs = choice("Part of etcd", { keys: "Keys", raft: "Members and Raft" }, (half) => {
    shown = half;
    arrange();
  });
  const { keys, raft } = halves;
  host.append(
    keys.poller.problem,
    raft.poller.problem,
    el("div", "etcd-bar", tabs, keys.tools, raft.tools),
    keys.element,
    raft.element,
  );
  arrange();
  return {
    setVisible(now) {
      visible = now;
      arrange();
    },
    showTab: (name) => find(`[value="${name}"]`, tabs).click(),
    showStatus(status) {
      keys.showStatus(status);
      raft.poller.showStatus(status);
    },
  };
}
