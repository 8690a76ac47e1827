import { button, el, find, KeyedList, mark, setText, toned } from "../dom";
import { action, author, trafficCounts } from "../format";
import { eventTone, isOwn, isRequestStage, isStale, isStopped, outcomeWord } from "../model/events";
import { ending, type Group, type Trace } from "../model/trace";
import { stageName } from "../stages";
import type { Event } from "../wire";

/** Within this many pixels of its end, the list follows new rows. */
const FOLLOW_PX = 40;

function progress(last: Event): string {
  if (isStale(last)) return outcomeWord(last);
  if (last.traffic) return trafficCounts(last.traffic);
  if (last.stage === "proxy") return "in effect";
  if (last.kubelet) return last.kubelet.step;
  if (last.placement) return last.placement.node ?? "no node fits";
  if (isStopped(last)) return [outcomeWord(last), last.code].filter(Boolean).join(" ");
  if (last.stage !== "store") return stageName(last.stage);
  return last.store?.revision ? `rev ${last.store.revision}` : "nothing written";
}

/** The trace as one row for each group, oldest first. */
export class TraceList {
  private readonly host = find("#trace-list");
  private readonly background = find<HTMLInputElement>("#background");
  private readonly drawn = new WeakMap<HTMLElement, Event>();
  private readonly rows: KeyedList<Group>;
  private following = true;

  constructor(
    private readonly trace: Trace,
    private readonly open: (group: Group) => void,
  ) {
    this.rows = new KeyedList(
      this.host,
      // Sequence numbers start again after a reset, so an ID alone could match an old row.
      ({ id, first }) => `${id}@${first.time}`,
      (group) => this.create(group),
      (row, group) => this.update(row, group),
    );
    this.background.addEventListener("change", () => this.render());
    this.host.addEventListener("scroll", () => {
      const { scrollHeight, scrollTop, clientHeight } = this.host;
      this.following = scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
    });
  }

  render(): void {
    const last = this.host.lastElementChild;
    this.host.classList.toggle("gap", this.trace.gap);
    this.rows.render(this.trace.list(this.background.checked));
    if (!this.host.lastElementChild) this.following = true;
    if (this.following && this.host.lastElementChild !== last) this.host.scrollTop = this.host.scrollHeight;
  }

  private create(group: Group): HTMLElement {
    const { id, first } = group;
    const row = button(
      "trace-row",
      () => this.open(this.trace.get(id) ?? group),
      mark(),
      el("span", "what clip", action(first)),
      el("span", "who clip", author(first)),
      el("span", "how"),
    );
    row.classList.toggle("own", isOwn(first));
    row.classList.toggle("background", first.background ?? false);
    return el("li", "", row);
  }

  private update(item: HTMLElement, group: Group): void {
    const last = ending(group);
    if (this.drawn.get(item) === last) return;
    this.drawn.set(item, last);
    const underWay = isRequestStage(last) && !isStopped(last) && !last.store;
    toned(underWay ? "idle" : eventTone(last), item).title = last.summary;
    setText(find(".how", item), progress(last));
  }
}
