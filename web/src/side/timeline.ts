import { control, el, find, KeyedList, mark, patch, setText, toned } from "../dom";
import { action, author, clock, count, trafficCounts } from "../format";
import { keepTabStop, roving } from "../layout/roving";
import { eventTone, isOwn, isRequestStage, isStale, isStopped, outcomeWord } from "../model/events";
import { latestRecords, type Row } from "../model/records";
import { stageName } from "../stages";
import type { Event } from "../wire";
import type { World } from "./panel";

/** How many rows are listed, and how many more on request. */
const PAGE = 80;
/** Within this many pixels of its end, the list follows new rows. */
const FOLLOW_PX = 40;

function create({ record, last }: Row): HTMLElement {
  const row = control(
    { record },
    "trace-row",
    mark(),
    el("span", "what clip", action(last)),
    el("span", "who clip", author(last)),
    el("span", "how"),
    el("span", "offscreen"),
  );
  row.tabIndex = -1;
  row.classList.toggle("own", isOwn(last));
  row.classList.toggle("background", last.background ?? false);
  return el("li", "", row);
}

function progress(last: Event): string {
  if (last.fault) return "";
  if (last.raft) return `term ${last.raft.term}`;
  if (isStale(last)) return outcomeWord(last);
  if (last.traffic) return trafficCounts(last.traffic);
  if (last.stage === "proxy") return "in effect";
  if (last.kubelet) return last.kubelet.step;
  if (last.placement) return last.placement.node ?? "no node fits";
  if (isStopped(last)) return [outcomeWord(last), last.code].filter(Boolean).join(" ");
  if (last.stage !== "store") return stageName(last.stage);
  return last.store?.revision ? `rev ${last.store.revision}` : "nothing written";
}

/** The records up to the moment in the picture, oldest first. It is also the scene as text. */
export class Timeline {
  private readonly host = find("#trace-list");
  private readonly background = find<HTMLInputElement>("#background");
  private readonly filter = find<HTMLSelectElement>("#filter");
  private readonly earlier = find("#trace-earlier");
  private readonly scroller = find("#trace-scroller");
  private readonly drawn = new WeakMap<HTMLElement, Event>();
  private readonly rows = new KeyedList<Row>(
    this.host,
    ({ record }) => record,
    create,
    (item, row) => this.update(item, row),
  );
  private limit = PAGE;
  private following = true;

  constructor(
    private readonly world: World,
    setFilter: (component: string) => void,
  ) {
    roving(this.host);
    this.background.addEventListener("change", () => this.render());
    this.filter.addEventListener("change", () => setFilter(this.filter.value));
    this.earlier.addEventListener("click", () => {
      const first = this.host.querySelector("button");
      this.limit += PAGE;
      this.render();
      first?.focus();
    });
    this.scroller.addEventListener("scroll", () => {
      const { scrollHeight, scrollTop, clientHeight } = this.scroller;
      this.following = scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
      if (this.following) this.limit = PAGE;
    });
  }

  render(): void {
    const { tape, playback, status } = this.world;
    const background = this.background.checked;
    const rows = latestRecords(
      tape,
      (event) => (background || !event.background) && playback.focus.admits(event),
      this.limit,
    );
    const last = this.host.lastElementChild;
    this.rows.render(rows);
    keepTabStop(this.host, this.host.lastElementChild?.firstElementChild);
    this.earlier.hidden = rows.length < this.limit;
    find("#trace-gap").hidden = tape.gapAt === undefined;
    find("#trace-empty").hidden = rows.length > 0;
    setText(find("#heartbeats"), `${count(status?.trace.heartbeats ?? 0, "lease renewal")} folded away`);

    const names = [...(status?.nodes ?? []), ...(status?.components ?? []).filter(({ program }) => program === "etcd")];
    patch(find("#filter-machines"), ...names.map(({ name }) => el("option", "", name)));
    this.filter.value = playback.focus.component;

    if (rows.length === 0) this.following = true;
    if (this.following && this.host.lastElementChild !== last) this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  private update(item: HTMLElement, { last }: Row): void {
    if (this.drawn.get(item) === last) return;
    this.drawn.set(item, last);
    const underWay = isRequestStage(last) && !isStopped(last) && !last.store;
    toned(underWay ? "idle" : eventTone(last), item).title = last.summary;
    setText(find(".how", item), progress(last));
    setText(find(".offscreen", item), `${clock(last.time)}. ${last.summary}`);
  }
}
