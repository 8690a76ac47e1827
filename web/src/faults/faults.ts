import { el } from "../dom";
import type { Part } from "../page";
import type { Status } from "../wire";

/** The Break button and its dialog. */
export class Faults implements Part {
  showStatus(_status: Status | undefined): void {}

  /** What can be done to one component or node, for the inspector. */
  panel(_target: string): Part & { element: HTMLElement } {
    return { element: el("div"), showStatus() {} };
  }
}
