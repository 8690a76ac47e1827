import { find } from "../dom";
import type { Cluster } from "../model/cluster";
import type { Event, Health, Steps, Traffic } from "../wire";
import { Components } from "./components";
import { Hops } from "./hops";
import { Layout } from "./layout";
import { markFaults, markHeld } from "./marks";
import { Meter } from "./meter";
import { Nodes } from "./nodes";
import { drawRefusal } from "./refusal";
import { serviceShelf } from "./services";
import { workloadShelf } from "./workloads";

/** The cluster diagram. It holds no state of the cluster, and draws only what it is handed. */
export class Scene {
  private readonly layout = new Layout();
  private readonly hops = new Hops(this.layout);
  private readonly components = new Components(this.layout);
  private readonly nodes = new Nodes();
  private readonly meter = new Meter();
  private readonly workloads = workloadShelf();
  private readonly services = serviceShelf((target) => void this.meter.aim(target));
  private refusal: Event | undefined;
  private latest: Event | undefined;
  private resting = true;
  private health: Health | undefined;

  constructor(dismissRefusal: () => void) {
    find("#refusal-dismiss").addEventListener("click", dismissRefusal);
  }

  showTraffic(traffic: Traffic | undefined): void {
    this.meter.render(traffic);
  }

  /** past says that it is not the present health. */
  showHealth(health: Health | undefined, cluster: Cluster, past: boolean): void {
    if (!health || health === this.health) return;
    this.health = health;
    this.components.render(health.components ?? [], past);
    markFaults(health.faults ?? [], cluster, this.layout);
  }

  showHeld(steps: Steps): void {
    markHeld(steps, this.layout);
  }

  showObjects(cluster: Cluster): void {
    if (this.nodes.render(cluster)) {
      this.layout.measure();
      this.health = undefined;
    }
    this.workloads.render(cluster.workloads());
    this.services.render(cluster.services());
    this.meter.markTarget();
  }

  showRefusal(event: Event | undefined): void {
    if (event === this.refusal) return;
    this.refusal = event;
    drawRefusal(event, this.layout);
    if (this.resting) this.rest();
  }

  depart(event: Event, alike: number): void {
    this.resting = false;
    this.latest = event;
    this.hops.depart(event, alike);
  }

  travel(fraction: number): void {
    this.hops.travel(fraction);
  }

  arrive(event: Event): void {
    this.hops.arrive(event);
  }

  clear(): void {
    this.hops.clear();
  }

  /** A request that was just refused keeps the marks of the checkpoints it passed. */
  rest(): void {
    this.resting = true;
    if (!this.refusal || this.refusal !== this.latest) this.hops.clear();
  }
}
