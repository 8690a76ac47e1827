import { find, setText } from "./dom";
import { Faults } from "./faults/faults";
import type { Part } from "./page";
import { isViewer } from "./setting";
import type { World } from "./side/panel";
import { release, StepPanel, setBreakpoints, USUAL_BREAKPOINTS } from "./side/steps";
import { Theatre } from "./theatre";
import type { Openers } from "./views";
import type { Feed } from "./wire";
import type { WorkerDialog } from "./workers";

const openers: Openers = {
  etcd: async () => (await import("./etcd/view")).openEtcdView,
  signals: async () => (await import("./signals/view")).openSignalsView,
};

/** The theatre of a sandbox that runs: it takes the feed, and has faults and step mode. */
export class Workbench extends Theatre {
  private readonly parts: Part[];

  constructor(workers: WorkerDialog) {
    const faults = new Faults();
    super(
      { faultPanel: (name) => faults.panel(name), askAboutWorker: (task, machine) => workers.open(task, machine) },
      openers,
    );
    this.parts = [faults, this.views];
    addEventListener("playground:editing", () => this.panes.set("dock", true));
    find("#step-mode").addEventListener("click", () => {
      const panel = new StepPanel(this.world);
      this.side.open(panel, find("#step-mode"));
      if (!isViewer && !this.world.steps?.breakpoints?.length) void panel.attempt(setBreakpoints(USUAL_BREAKPOINTS));
    });
    find("#release-next").addEventListener("click", () => {
      // It can lose a race with another page, and then the count corrects itself.
      if (this.world.steps?.waiting) release().catch(() => {});
    });
  }

  receive(feed: Feed, bytes: number): void {
    const { world } = this;
    const { status = world.status, steps = world.steps, queues = world.queues } = feed;
    this.replay.receive(feed, bytes);
    if (feed.status || feed.steps || feed.queues) this.show({ status, steps, queues });
  }

  setConnected(connected: boolean): void {
    this.replay.setConnected(connected);
    this.show({ status: undefined, steps: undefined, queues: undefined });
  }

  private show(present: Pick<World, "status" | "steps" | "queues">): void {
    const { status, steps } = present;
    if (status !== this.world.status) for (const part of this.parts) part.showStatus(status);
    Object.assign(this.world, present);
    const on = Boolean(steps?.breakpoints?.length);
    find<HTMLButtonElement>("#step-mode").disabled = !steps;
    find("#step-mode").ariaPressed = String(on);
    find("#release-next").hidden = !on;
    find("#release-next").ariaDisabled = String(!steps?.waiting);
    setText(find("#release-next"), steps?.waiting ? `Release 1 of ${steps.waiting}` : "Nothing held");
    this.replay.refreshFollowers();
  }
}
