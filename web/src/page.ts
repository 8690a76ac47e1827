import type { Status } from "./wire";

/** What a part of the page may ask of the rest. */
export type Page = {
  /** Opens a component or a node in the inspector. */
  inspect(name: string): void;
  /** Opens the object under an etcd key in the inspector. */
  inspectObject(key: string): void;
};

/** A part of the page that follows the sandbox. The status is undefined while the page is not connected. */
export type Part = { showStatus(status: Status | undefined): void };

/** What a tab shows in place of the diagram. It does no work while hidden, and may have tabs of its own. */
export type StageView = Partial<Part> & { setVisible(visible: boolean): void; showTab?(name: string): void };
