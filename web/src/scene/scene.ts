import { find } from "../dom";
import type { Cluster } from "../model/cluster";
import type { Event, Status } from "../wire";
import { Components } from "./components";
import { Hops } from "./hops";
import { Layout } from "./layout";
import { Meter } from "./meter";
import { Nodes } from "./nodes";
import { drawRefusal } from "./refusal";
import { serviceShelf } from "./services";
import { workloadShelf } from "./workloads";

export type SceneActions = { inspect(name: string): void; openRefusal(): void; dismissRefusal(): void };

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

  constructor(actions: SceneActions) {
    find("#scene").addEventListener("click", ({ target }) => {
      const name = target instanceof Element && target.closest<HTMLElement>("[data-inspect]")?.dataset.inspect;
      if (name) actions.inspect(name);
    });
    find("#refusal-open").addEventListener("click", actions.openRefusal);
    find("#refusal-dismiss").addEventListener("click", actions.dismissRefusal);
  }

  showStatus(status: Status): void {
    this.components.render(status);
    this.meter.render(status.traffic);
  }

  showObjects(cluster: Cluster): void {
    if (this.nodes.render(cluster)) this.layout.measure();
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

  depart(event: Event): void {
    this.resting = false;
    this.latest = event;
    this.hops.depart(event);
  }

  travel(fraction: number): void {
    this.hops.travel(fraction);
  }

  arrive(event: Event): void {
    this.hops.arrive(event);
  }

  /** A request that was just refused keeps the marks of the checkpoints it passed. */
  rest(): void {
    this.resting = true;
    if (!this.refusal || this.refusal !== this.latest) this.hops.clear();
  }
}
