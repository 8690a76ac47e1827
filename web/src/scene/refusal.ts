import { el, find, mark, setText } from "../dom";
import { action } from "../format";
import { isOwn, recordOf } from "../model/events";
import { stageName } from "../stages";
import type { Event } from "../wire";
import { cargoLabel, gateOf } from "./hops";
import type { Layout } from "./layout";
import { moveTo } from "./packets";

/** Parks a refused request at its checkpoint, with the server's message under it. */
export function drawRefusal(event: Event | undefined, layout: Layout): void {
  const callout = find("#refusal");
  const stop = find("#refusal-stop");
  callout.hidden = stop.hidden = !event;
  document.querySelector(".gate.holding")?.classList.remove("holding");
  if (!event) return;

  find("#refusal-open").dataset.record = stop.dataset.record = recordOf(event);
  gateOf(event)?.classList.add("holding");
  const at = layout.stop(event.stage);
  stop.replaceChildren(mark(), el("span", "clip", cargoLabel(event)));
  moveTo(stop, at);
  callout.style.setProperty("--at", `${at.x}px`);
  const verb = event.outcome === "failed" ? "Failed" : "Refused";
  setText(find("#refusal-title"), `${verb} at ${stageName(event.stage)}${event.code ? ` (${event.code})` : ""}`);
  setText(find("#refusal-subject"), isOwn(event) ? action(event) : `${event.actor}: ${action(event)}`);
  setText(find("#refusal-message"), event.message ?? event.summary);
}
