import { get } from "../api";
import { type Child, control, el, toned } from "../dom";
import { ago, clock, count, shortName } from "../format";
import { isRecording } from "../setting";
import type { Difference, Inspected, PodDetails, PodLog, Remark, Revision, Why } from "../wire";
import { difference } from "./diff";
import { Panel, type World } from "./panel";
import { awaited, badge, code, facts, fold, linkTo, listing, muted, note, runnable, section } from "./parts";
import { placementTable, queueSection } from "./placement";

/** An etcd key, or else a kind and a name. */
export type ObjectQuery = { key?: string; kind?: string; namespace?: string; name?: string };

const REVISIONS_PER_PAGE = 50;

function whySection({ answer, facts: observed, try: command }: Why): Child {
  const rows = (observed ?? []).map(({ source, text }) => el("li", "", el("b", "", source), text));
  return section(
    "Why is it not ready?",
    toned("idle", el("p", "note why", answer)),
    el("ol", "observed", ...rows),
    runnable(command),
  );
}

function eventRow({ time, warning, reason, from, message, count: times }: Remark): HTMLElement {
  const when = `${times > 1 ? `${times} times, last ` : ""}${ago(time)}`;
  return el(
    "li",
    "remark",
    el("div", "line", badge(warning ? "bad" : "ok", reason), el("span", "took", when)),
    el("p", "", message),
    muted(from),
  );
}

const yaml = (title: string, text: string): Child =>
  section(title, text ? listing("yaml", text) : muted("It has none."));

/** An object as it was at the moment in the picture. */
export class ObjectPanel extends Panel {
  private opened: number | undefined;
  private revisionsShown = REVISIONS_PER_PAGE;
  private container = "";
  private previous = false;

  constructor(
    world: World,
    private readonly query: ObjectQuery,
  ) {
    const drawn = world.tape.cluster.get(query.key ?? "") ?? query;
    const name = drawn.name ?? query.key?.split("/").at(-1) ?? "";
    super(world, [drawn.kind, shortName(name)].filter(Boolean).join(" "));
  }

  protected override act({ do: task, value }: DOMStringMap): void {
    if (task === "revision") this.opened = Number(value) === this.opened ? 0 : Number(value);
    else if (task === "more") this.revisionsShown += REVISIONS_PER_PAGE;
    else if (task === "container") this.container = value ?? "";
    else if (task === "previous") this.previous = !this.previous;
    else if (task === "retry") this.askAgain();
  }

  protected render(): Child[] {
    const { playback, tape } = this.world;
    const revision = tape.position < tape.end ? tape.revision : 0;
    const given = Object.entries(this.query).filter(([, value]) => value);
    const { value, error } = this.ask("object", `at ${revision}`, () =>
      get<Inspected>("/api/object", { ...Object.fromEntries(given), revision }),
    );
    if (!value) return [awaited(error)];
    const { key, object } = value.link;
    const followed = playback.focus.object?.uid === object.uid;
    const follow = control(
      { follow: JSON.stringify(followed ? null : object) },
      "button",
      followed ? "Stop following" : "Follow",
    );
    follow.title = "Replay and list only what happens to it and to what it owns";
    const pages: Record<string, () => Child[]> = {
      Overview: () => [
        value.pod?.why && whySection(value.pod.why),
        ...this.placement(value.pod),
        section("Owners", ...(value.owners ?? []).map(linkTo)),
        section(
          "Children",
          ...(value.children ?? []).map(linkTo),
          Boolean(value.moreChildren) && muted(`and about ${value.moreChildren} more`),
        ),
        facts(
          ["Namespace", object.namespace],
          ["Name", code(object.name)],
          ["UID", code(object.uid)],
          ["etcd key", code(key)],
          ["Revision", String(value.revision)],
        ),
        el("div", "buttons", follow),
      ],
      "Spec and status": () => [
        el("div", "wide", yaml("Spec: what is wanted", value.spec), yaml("Status: what was observed", value.status)),
        fold(["Metadata"], listing("yaml", value.metadata)),
      ],
      Events: () => [
        value.events
          ? el("ol", "remarks", ...value.events.map(eventRow))
          : muted("No component has recorded an Event about it."),
      ],
      Logs: () => this.logs(value),
      History: () => this.history(value),
    };
    return [
      this.tabs("Overview", "Spec and status", "Events", value.pod && !isRecording && "Logs", "History"),
      value.past && note("paused", this.age(value, revision)),
      ...(pages[this.tab]?.() ?? []),
    ];
  }

  private age({ revision, deleted }: Inspected, moment: number): string {
    if (deleted && !moment) return `It has been deleted. This is how it last was, at revision ${revision}.`;
    return `As it was at revision ${revision}, where the replay stands. It has ${deleted ? "been deleted" : "changed"} since.`;
  }

  private placement(pod: PodDetails | undefined): Child[] {
    if (!pod) return [];
    const { attempt, victims = [] } = pod;
    const placed = attempt?.placement?.node;
    return [
      attempt && section(placed ? `Why ${placed}?` : "Why no node?", ...placementTable(attempt)),
      section("Preempted to make room for it", ...victims.map(linkTo)),
      attempt && !placed && queueSection(this.world.queues),
    ];
  }

  private logs({ link: { object }, pod }: Inspected): Child[] {
    const containers = pod?.containers ?? [];
    const query = {
      namespace: object.namespace ?? "",
      name: object.name ?? "",
      container: this.container || (containers[0] ?? ""),
      previous: String(this.previous),
    };
    const { value, error } = this.ask("log", JSON.stringify(query), () => get<PodLog>("/api/object/log", query));
    const toggle = (data: Record<string, string>, label: string, on: boolean) =>
      Object.assign(control(data, "button", label), { ariaPressed: String(on) });
    return [
      el(
        "div",
        "buttons",
        ...containers.map(
          (name) => containers.length > 1 && toggle({ do: "container", value: name }, name, name === query.container),
        ),
        toggle({ do: "previous" }, "Previous run", this.previous),
      ),
      value?.text
        ? listing("log", value.text)
        : value
          ? muted(`No log: ${value.missing ?? "it is empty"}.`)
          : awaited(error),
      muted("The last 200 lines, as they are now."),
    ];
  }

  private history({ link, revisions, forgotten }: Inspected): Child[] {
    const all = revisions ?? [];
    this.opened ??= all[0]?.revision;
    return [
      el(
        "ol",
        "revisions",
        ...all.slice(0, this.revisionsShown).map((revision) => this.revisionRow(link.key ?? "", revision)),
      ),
      all.length > this.revisionsShown && control({ do: "more" }, "button", "Show earlier revisions"),
      forgotten ? muted(`Not kept: ${count(forgotten, "earlier revision")}.`) : undefined,
    ];
  }

  private revisionRow(key: string, { revision, time, author, action, request }: Revision): HTMLElement {
    const open = revision === this.opened;
    const head = control(
      { do: "revision", value: revision },
      "revision",
      el("span", "line", el("b", "", `${revision} ${action ?? ""}`), time && el("span", "took", clock(time))),
      el("span", "muted", author ? `by ${author}` : "by an author that was not observed"),
    );
    head.ariaExpanded = String(open);
    const row = el("li", "", head);
    row.id = `revision-${revision}`;
    if (!open) return row;
    const { value, error } = this.ask(
      `revision ${revision}`,
      key,
      () => get<Difference>("/api/object/difference", { key, revision }),
      true,
    );
    row.append(
      el(
        "div",
        "section",
        ...(value ? difference(value) : [awaited(error)]),
        request && control({ record: request }, "link", "Open its request"),
      ),
    );
    return row;
  }
}
