import { find, type Tone } from "../dom";
import { action, author, duration, shortName } from "../format";
import { eventTone, isLocal, isOwn, isRequestStage, isStopped, outcomeWord, recordOf } from "../model/events";
import { ComponentAPIServer, ComponentEtcd, ComponentNetwork, type Event, type NodeVerdict } from "../wire";
import type { Point } from "./geometry";
import type { Layout } from "./layout";
import { Packets } from "./packets";
import { serviceItem } from "./services";
import { Spotlight } from "./spotlight";

export const gateOf = ({ stage }: Event): HTMLElement | null =>
  document.querySelector(`[data-gate="${CSS.escape(stage)}"]`);

export const cargoLabel = (event: Event): string =>
  event.subresource === "binding" ? "Binding" : (event.object?.kind ?? "Request");

function verdictLine(verdict: NodeVerdict, chosen: boolean): string {
  if (verdict.outcome !== "ok") return verdict.reason ?? verdict.plugin ?? "does not fit";
  const word = chosen ? "Chosen" : "Fits";
  return verdict.scores?.length ? `${word}, score ${verdict.total ?? 0}` : word;
}

/** Draws one event at a time: where it goes, and what it lights when it gets there. */
export class Hops {
  private readonly packets = new Packets();
  private readonly spotlight = new Spotlight();
  /** The request on the track, and where it stands. */
  private standing: { request: string | undefined; at: Point } | undefined;

  constructor(private readonly layout: Layout) {}

  depart(event: Event, alike: number): void {
    const from = event.request && this.standing?.request === event.request ? this.standing.at : undefined;
    if (!from || !isRequestStage(event)) this.clear();
    if (event.stage === "watch") this.departWatch(event);
    else if (event.stage === "schedule") this.lightActor(event, `Placing ${shortName(event.object?.name ?? "")}`);
    else if (event.stage === "kubelet") this.lightActor(event, `kubelet: ${event.kubelet?.step ?? ""}`);
    else if (event.stage === "proxy") this.lightProxy(event, "busy");
    else if (!isLocal(event) && event.component !== ComponentEtcd) this.departRequest(event, from, alike);
  }

  travel(fraction: number): void {
    this.packets.travel(fraction);
  }

  arrive(event: Event): void {
    const tone = eventTone(event);
    switch (event.stage) {
      case "watch":
        for (const name of event.watch?.receivers ?? []) {
          if (this.layout.wired(name)) this.spotlight.light(this.layout.place(name), "patched", "Sees the change");
        }
        break;
      case "schedule":
        this.arriveSchedule(event);
        break;
      case "kubelet":
      case "raft":
      case "fault":
        this.spotlight.light(this.layout.place(event.component), tone);
        break;
      case "proxy":
        this.lightProxy(event, tone);
        break;
      case "store": {
        const revision = event.store?.revision;
        const unwritten = event.outcome === "skipped" ? "Nothing to write" : outcomeWord(event);
        this.spotlight.light(this.layout.place(ComponentEtcd), tone, revision ? `Wrote rev ${revision}` : unwritten);
        break;
      }
      default:
        this.spotlight.light(gateOf(event), tone, event.outcome === "ok" ? duration(event.micros) : outcomeWord(event));
    }
  }

  clear(): void {
    this.standing = undefined;
    this.packets.clear();
    this.spotlight.clear();
    delete find("#hub .gates").dataset.record;
  }

  private departRequest(event: Event, from: Point | undefined, alike: number): void {
    const committed = event.stage === "store" && !isStopped(event) && event.outcome !== "skipped";
    const at = committed ? this.layout.etcd : this.layout.stop(event.stage);
    const start = from ? [from] : this.layout.inbound(event.component);
    const label = alike > 1 ? `${alike} × ${cargoLabel(event)}` : cargoLabel(event);
    this.standing = { request: event.request, at };
    this.packets.launch([[...start, at]], isOwn(event) ? "own" : "cluster", label, recordOf(event));
    find("#hub .gates").dataset.record = recordOf(event);
    const sender = this.layout.place(event.component);
    this.spotlight.light(sender, "busy", sender?.matches(".node") ? "kubelet: report" : author(event));
    this.spotlight.light(this.layout.place(ComponentAPIServer), "busy", action(event));
  }

  private departWatch(event: Event): void {
    const receivers = (event.watch?.receivers ?? []).filter((name) => this.layout.wired(name));
    const routes = (receivers.length ? receivers : [ComponentAPIServer]).map((name) => this.layout.outbound(name));
    this.packets.launch(routes, "watch", "", recordOf(event));
    this.spotlight.light(find("#watch"), "patched");
    this.spotlight.light(this.layout.place(ComponentAPIServer), "busy", action(event));
  }

  private arriveSchedule(event: Event): void {
    const chosen = event.placement?.node;
    this.spotlight.light(
      this.layout.place(event.component),
      eventTone(event),
      chosen ? `Picks ${chosen}` : "No node fits",
    );
    for (const verdict of event.placement?.nodes ?? []) {
      const tone = verdict.name === chosen ? "ok" : "skipped";
      this.spotlight.light(this.layout.place(verdict.name), tone, verdictLine(verdict, verdict.name === chosen));
    }
  }

  /** Neither a change of rules nor user traffic passes the API server, so no packet moves. */
  private lightProxy({ traffic, object }: Event, tone: Tone): void {
    const result = traffic?.failed ? "Traffic fails" : "Traffic works";
    this.spotlight.light(this.layout.place(ComponentNetwork), tone, traffic ? result : `Rules for ${object?.name}`);
    this.spotlight.light(serviceItem(object?.namespace, object?.name), tone);
  }

  private lightActor(event: Event, activity: string): void {
    this.spotlight.light(this.layout.place(event.component), "busy", activity);
    const uid = event.object?.uid;
    if (uid) this.spotlight.light(document.querySelector<HTMLElement>(`.pod[data-uid="${CSS.escape(uid)}"]`), "busy");
  }
}
