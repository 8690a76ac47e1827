import { command, get } from "../api";
import { type Child, control, el } from "../dom";
import { ago, reason } from "../format";
import {
  AnyKubelet,
  type Breakpoint,
  ComponentControllerManager,
  ComponentScheduler,
  type Difference,
  type Held,
  UntouchedMinutes,
  UnwatchedSeconds,
} from "../wire";
import { difference } from "./diff";
import { Panel, type World } from "./panel";
import { awaited, fold, muted, note, section } from "./parts";

export const USUAL_BREAKPOINTS = [ComponentControllerManager, ComponentScheduler, AnyKubelet];

export const setBreakpoints = (breakpoints: string[]): Promise<void> => command("/api/steps", { breakpoints });

/** With no ID it releases the oldest. */
export const release = (id = ""): Promise<void> => command("/api/steps/release", { id });

/** The breakpoints, and the writes that wait at them. */
export class StepPanel extends Panel {
  private chosen = "";
  private problem = "";

  constructor(world: World) {
    super(world, "Step mode");
  }

  /** Shows why a command failed. */
  async attempt(done: Promise<void>): Promise<void> {
    this.problem = await done.then(() => "", reason);
    this.draw();
  }

  protected override act({ do: task, value = "" }: DOMStringMap): void {
    const set = this.world.steps?.breakpoints ?? [];
    if (task === "show") this.chosen = value;
    else if (task === "retry") this.askAgain();
    else if (task === "release" && value) void this.attempt(release(value));
    else if (task === "end") void this.attempt(setBreakpoints([]));
    else if (task === "toggle")
      void this.attempt(setBreakpoints(set.includes(value) ? set.filter((name) => name !== value) : [...set, value]));
  }

  protected render(): Child[] {
    const { breakpoints, held = [], waiting = 0, ended } = this.world.steps ?? {};
    const next = held.find(({ id }) => id === this.chosen) ?? held[0];
    const on = Boolean(breakpoints?.length);
    const go = control({ do: "release", value: next?.id }, "button primary", "Release this write");
    // It keeps the focus between two writes.
    Object.assign(go, { id: "release", ariaDisabled: String(!next) });
    const buttons = el("div", "buttons", go, control({ do: "end" }, "button", "End step mode"));
    buttons.id = "step-buttons";
    const idle = on
      ? "Nothing is held. Apply a change, and the cluster's first reaction stops here."
      : "Step mode is off. Set a breakpoint below.";
    return [
      on && buttons,
      note("bad", this.problem),
      note("paused", ended),
      ...(next ? this.next(next) : [el("p", "", idle)]),
      section(
        `Also waiting (${waiting - 1})`,
        ...held
          .filter((write) => write !== next)
          .map(({ id, summary }) => control({ do: "show", value: id }, "link", summary)),
      ),
      this.breakpoints(breakpoints ?? []),
      muted(
        `The writes really wait, in front of the API server. Leases, heartbeats and Events pass. Step mode ends by itself ${UnwatchedSeconds} seconds after the last page closes, or when a write has waited ${UntouchedMinutes} minutes.`,
      ),
    ];
  }

  private next({ id, summary, since }: Held): Child[] {
    const { value, error } = this.ask(
      "preview",
      id,
      async () => ({ id, sides: await get<Difference>("/api/steps/preview", { id }) }),
      true,
    );
    return [
      note("paused", summary),
      muted(`It was sent ${ago(since)}.`),
      ...(value?.id === id ? difference(value.sides) : [awaited(error)]),
    ];
  }

  private breakpoints(set: string[]): Child {
    const { value, error } = this.ask("breakpoints", "all", () => get<Breakpoint[]>("/api/steps/breakpoints"));
    if (!value) return awaited(error);
    const row = ({ name, label, within = "" }: Breakpoint) =>
      Object.assign(control({ do: "toggle", value: name }, "tickbox", label), {
        role: "checkbox",
        ariaChecked: String(set.includes(name) || set.includes(within)),
        disabled: set.includes(within),
      });
    const rows = (within: string | undefined) => value.filter((breakpoint) => breakpoint.within === within).map(row);
    const choices = el(
      "div",
      "section",
      section(
        "Hold the writes of",
        ...rows(undefined),
        fold(["One controller"], ...rows(ComponentControllerManager)),
        fold(["One kubelet"], ...rows(AnyKubelet)),
      ),
    );
    choices.id = "breakpoints";
    return choices;
  }
}
