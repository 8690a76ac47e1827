import type { Child } from "../dom";
import { podRows } from "./node";
import { Panel } from "./panel";
import { muted, section } from "./parts";
import { queueSection } from "./placement";

/** The pods that have no node, of which the scene has room for only some. */
export class WaitingPanel extends Panel {
  protected render(): Child[] {
    const pods = this.world.tape.cluster.podsByNode().get("") ?? [];
    return [
      queueSection(this.world.queues),
      section(`In the picture (${pods.length})`, ...podRows(pods), pods.length === 0 && muted("Every pod has a node.")),
    ];
  }
}
