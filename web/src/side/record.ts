import { type Child, control, el } from "../dom";
import { action, author, clock, duration } from "../format";
import { instant, isRequestStage } from "../model/events";
import { eventsOf } from "../model/records";
import { stageName } from "../stages";
import type { Event } from "../wire";
import { Panel, type World } from "./panel";
import { code, facts, muted, objectLink, section } from "./parts";
import { stageRow } from "./stage";

/** A crash loop or the deletion of a collection can have thousands. */
const EVENTS_SHOWN = 60;

/** Each stage of a request on one axis. */
function timing(events: Event[]): Child {
  const stages = events.filter(isRequestStage);
  const [first, last] = [stages[0], stages.at(-1)];
  if (!first || !last || first === last || stages.length > 7) return undefined;
  const offset = ({ time }: Event) => (instant(time) - instant(first.time)) * 1000;
  const total = offset(last) + last.micros || 1;
  const rows = stages.flatMap((stage) => {
    const bar = el("i", "bar");
    bar.style.left = `${(100 * offset(stage)) / total}%`;
    bar.style.width = `${(100 * stage.micros) / total}%`;
    return [
      el("span", "clip", stageName(stage.stage)),
      el("span", "track", bar),
      el("span", "took", duration(stage.micros)),
    ];
  });
  return section(`Where its ${duration(Math.round(total))} went`, el("div", "timing", ...rows));
}

/** One request or step, as it was observed. It stays whole when the tape forgets it. */
export class RecordPanel extends Panel {
  private events: Event[];
  private drawn = 0;

  constructor(
    world: World,
    private readonly record: string,
  ) {
    const events = eventsOf(world.tape, record);
    super(world, events[0] ? action(events[0]) : "An earlier request");
    this.events = events;
  }

  override draw(): void {
    const events = eventsOf(this.world.tape, this.record);
    if (events.length > this.events.length) this.events = events;
    if (this.drawn !== this.events.length + 1) super.draw();
    this.drawn = this.events.length + 1;
  }

  protected render(): Child[] {
    const [first] = this.events;
    if (!first) return [muted("This request was bookkeeping from before the page opened, or is no longer kept.")];
    const { object } = first;
    const exists = this.events.some(({ store, kubelet, placement }) => store?.revision || kubelet || placement);
    const cause = this.link(first.cause);
    return [
      el(
        "div",
        "record-head",
        facts(
          ["By", author(first)],
          ["Object", object?.name && (exists ? objectLink(object) : code(`${object.kind} ${object.name}`))],
          ["Time", clock(first.time)],
          ["Audit ID", code(first.request)],
          ["Caused by", cause],
          ["Began with", first.root !== first.cause && this.link(first.root)],
        ),
        cause && muted("Causes are inferred from owners, actors and watch deliveries."),
        el(
          "div",
          "buttons",
          control({ moment: this.record }, "button", "Show this moment"),
          first.root && !first.background && control({ waterfall: first.root }, "button", "Waterfall"),
        ),
      ),
      timing(this.events),
      el("ol", "stages", ...this.events.slice(-EVENTS_SHOWN).map(stageRow)),
    ];
  }

  private link(request: string | undefined): Child {
    if (!request || request === this.record) return undefined;
    const [event] = eventsOf(this.world.tape, request);
    return event ? control({ record: request }, "link", action(event)) : "a request that is not kept";
  }
}
