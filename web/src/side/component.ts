import { get, logs } from "../api";
import { type Child, control, el } from "../dom";
import { ago } from "../format";
import { componentState } from "../scene/components";
import { isRecording } from "../setting";
import { type Component, ComponentScheduler, type Lease, type Profile } from "../wire";
import { Panel, type World } from "./panel";
import { awaited, badge, code, facts, linkTo, listing, muted, note, section } from "./parts";
import { queueSection } from "./placement";

function leaseFacts({ link, holder, renewed, seconds, transitions }: Lease): Child {
  return facts(
    ["Object", linkTo(link)],
    ["Holder", holder ? code(holder) : "nobody"],
    ["Renewed", renewed && `${ago(renewed)}, for ${seconds} s`],
    ["Takeovers", transitions > 0 && String(transitions)],
  );
}

function stateFacts(component: Component, copies: Component[]): Child[] {
  const { member, ready, standby } = component;
  const role = member?.leader ? "leader" : member?.learner ? "learner" : "follower";
  return [
    facts(
      ["State", badge(ready ? "ok" : "bad", ready && standby ? "Standing by" : componentState(component))],
      ["Node", control({ inspect: component.node }, "link", component.node)],
      ["Process", component.pid ? String(component.pid) : undefined],
      ["Restarts", String(component.restarts)],
      ["Raft", member && `${role}, term ${member.term}, revision ${member.revision}`],
      [
        "Others",
        copies.length > 0 && el("div", "", ...copies.map(({ name }) => control({ inspect: name }, "link", name))),
      ],
    ),
    note(ready ? "skipped" : "bad", component.message),
    !ready && !isRecording && control({ tab: "Log" }, "link", "Read its log"),
  ];
}

/** Something that runs, as it is now: what it does, its lease, and the faults that it can be given. */
export abstract class ProfilePanel extends Panel {
  private readonly faults;

  constructor(world: World, name: string) {
    super(world, name);
    this.faults = world.faultPanel(name);
    this.element.append(this.faults.element);
  }

  override draw(): void {
    this.faults.showStatus(this.world.status);
    this.element.classList.toggle("overview", this.tab === "Overview");
    super.draw();
  }

  protected override act({ do: task }: DOMStringMap): void {
    if (task === "retry") this.askAgain();
  }

  protected profile(): { value?: Profile; error?: string } {
    return this.ask("profile", this.title, () => get<Profile>("/api/profile", { name: this.title }));
  }

  protected description(): Child[] {
    const { value, error } = this.profile();
    if (!value) return [awaited(error)];
    return [
      section("What it does", ...(value.about ?? []).map((text, i) => (i ? muted(text) : el("p", "", text)))),
      section("Lease", ...(value.leases ?? []).map(leaseFacts)),
    ];
  }
}

export class ComponentPanel extends ProfilePanel {
  private previous = false;
  private component: Component | undefined;

  constructor(world: World, name: string) {
    super(world, name);
    const { ready = true, restarts = 0 } = world.status?.components?.find((c) => c.name === name) ?? {};
    // What a crash-looping component has to say is why the learner clicked.
    if (!isRecording && !ready && restarts > 0 && !world.status?.faults?.some(({ target }) => target === name))
      this.tab = "Log";
  }

  protected override act(data: DOMStringMap): void {
    if (data.do === "previous") this.previous = !this.previous;
    super.act(data);
  }

  protected render(): Child[] {
    const all = this.world.status?.components ?? [];
    this.component = all.find(({ name }) => name === this.title) ?? this.component;
    const { component } = this;
    if (!component) return this.description();
    const copies = all.filter(({ name, program }) => program === component.program && name !== component.name);
    const pages: Record<string, () => Child[]> = {
      Overview: () => [
        ...stateFacts(component, copies),
        component.program === ComponentScheduler && queueSection(this.world.queues),
        ...this.description(),
      ],
      Flags: () => this.flags(),
      ...(isRecording ? {} : { Log: () => this.log(component) }),
    };
    const age = isRecording && note("paused", "As it was at the end of the recording.");
    return [this.tabs(...Object.keys(pages)), age, ...(pages[this.tab]?.() ?? [])];
  }

  private flags(): Child[] {
    const { value, error } = this.profile();
    if (!value) return [awaited(error)];
    if (!value.flags) return [muted("No readable manifest defines it.")];
    return [
      !isRecording && el("p", "", "Edit ", code(`$CLUSTER/${value.manifest}`), " in the terminal, and it restarts."),
      listing("flags", ...value.flags.map((flag) => el("span", "", flag))),
    ];
  }

  private log(component: Component): Child[] {
    const query = `${this.previous} ${component.state} ${component.restarts}`;
    const { value, error } = this.ask("log", query, () => logs(this.title, this.previous));
    const previous = Object.assign(control({ do: "previous" }, "button", "Previous run"), {
      ariaPressed: String(this.previous),
    });
    return [
      el(
        "div",
        "line",
        badge(component.ready ? "ok" : "bad", componentState(component)),
        (component.restarts > 0 || this.previous) && previous,
      ),
      !component.ready && note("bad", component.message),
      value === undefined ? awaited(error) : value ? listing("log", value) : muted("The log is empty."),
    ];
  }
}
