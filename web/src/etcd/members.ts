import { get } from "../api";
import { button, el, KeyedList, mark, setText, toned } from "../dom";
import { clock } from "../format";
import type { Page } from "../page";
import { Poller } from "../poller";
import { badge, showIfChanged } from "../side/parts";
import type { Event, RaftCluster, RaftMember } from "../wire";
import { size } from "./bytes";
import { Ring } from "./ring";
import { quorum, standing } from "./standing";

const PAUSE_MS = 500;

type Column = [title: string, help: string, text: (member: RaftMember) => string | number | undefined];

const COLUMNS: Column[] = [
  ["Term", "Each election starts a new term.", (m) => m.raft?.term],
  ["Vote", "Whom it voted for in this term.", (m) => m.raft?.vote],
  ["Commit", "The last entry of the log that it knows a majority to hold.", (m) => m.commit],
  ["Applied", "The last entry that it has carried out on its database.", (m) => m.applied],
  ["Size", "The database file, which counts against the quota.", (m) => m.size && size(m.size)],
  ["In use", "What would be left after a defragmentation.", (m) => m.inUse && size(m.inUse)],
  ["Quota", "The size at which it raises NOSPACE.", (m) => m.quota && size(m.quota)],
];

const ABSENCES: Record<string, string> = {
  down: "It takes no connections.",
  silent: "It does not answer: frozen, or very busy.",
  "not started": "It was added, and has never run.",
};

function heading(title: string, help = ""): HTMLElement {
  return Object.assign(el("th", "", title), { scope: "col", title: help });
}

/** Raft as the members themselves report it. */
export class Members {
  readonly element: HTMLElement;
  /** Its part of the view's bar. */
  readonly tools: HTMLElement;
  readonly poller: Poller<RaftCluster>;
  private readonly ring = new Ring();
  private readonly verdict = el("span", "", "Loading");
  private readonly pill = toned("busy", el("span", "pill raft-quorum", mark(), this.verdict));
  private readonly alarms = toned("bad", el("p", "note raft-alarms"));
  private readonly rows: KeyedList<RaftMember>;
  private readonly changes: KeyedList<Event>;

  constructor(page: Page) {
    const body = el("tbody");
    const titles = [heading("Member"), heading("Role"), ...COLUMNS.map(([title, help]) => heading(title, help))];
    const head = el("thead", "", el("tr", "", ...titles, heading("Alarms")));
    const log = el("ol", "raft-changes");
    log.ariaLabel = "Elections, the latest first";
    log.tabIndex = 0;
    this.pill.role = "status";
    this.alarms.hidden = true;
    this.rows = new KeyedList(
      body,
      ({ name, id }) => `${name} ${name === id}`,
      ({ name, id }) => {
        const label = name === id ? name.slice(0, 8) : button("link", () => page.inspect(name), name);
        return el("tr", "", Object.assign(el("th", "", label), { scope: "row" }));
      },
      fill,
    );
    this.changes = new KeyedList(
      log,
      ({ time, actor }) => time + actor,
      ({ time, summary, raft }) =>
        el(
          "li",
          raft?.role === "leader" ? "won" : "",
          el("span", "muted", clock(time).slice(0, 10)),
          el("span", "", summary),
        ),
      () => {},
    );
    const key = (className: string, text: string) => el("span", "", el("i", className), text);
    const legend = el(
      "p",
      "raft-legend muted",
      key("", "log entries"),
      key("stalled", "not getting through"),
      key("vote", "vote in this term"),
    );
    this.tools = el("div", "etcd-tools", el("span", "spacer"), this.pill);
    this.element = el(
      "div",
      "raft",
      el("div", "raft-picture", this.ring.element, legend),
      el("div", "raft-facts", el("table", "raft-table", head, body), this.alarms, el("b", "", "Elections"), log),
    );
    this.poller = new Poller(
      PAUSE_MS,
      () => get<RaftCluster>("/api/etcd/members"),
      (cluster) => this.show(cluster),
    );
  }

  private show(cluster: RaftCluster): void {
    const { members = [], changes = [] } = cluster;
    const { tone, text } = quorum(cluster);
    toned(tone, this.pill);
    setText(this.verdict, text);
    this.ring.show(cluster);
    this.rows.render(members);
    this.changes.render(changes.toReversed());
    const alarms = [...new Set(members.flatMap((member) => member.alarms ?? []))];
    this.alarms.hidden = alarms.length === 0;
    setText(
      this.alarms,
      `etcd refuses writes until the cause of ${alarms.join(" and ")} is gone and "etcdctl alarm disarm" is run.`,
    );
  }
}

function fill(row: HTMLElement, member: RaftMember): void {
  const { tone, word } = standing(member);
  const reason = member.outsider ? "It is not on the cluster's list of members." : ABSENCES[member.absence ?? ""];
  const cells = member.raft
    ? [...COLUMNS.map(([, , text]) => String(text(member) ?? "–")), member.alarms?.join(", ") ?? "none"]
    : [`${reason}${member.learner ? " It is a learner." : ""}`];
  row.dataset.member = member.name;
  row.title = member.id ? `ID ${member.id}` : "";
  if (row.children.length !== cells.length + 2) {
    while (row.children.length > 1) row.lastElementChild?.remove();
    const rest = cells.map(() => el("td", member.raft ? "" : "absent"));
    if (!member.raft) rest[0]?.setAttribute("colspan", String(COLUMNS.length + 1));
    row.append(el("td"), ...rest);
  }
  const [, role, ...rest] = row.querySelectorAll<HTMLElement>("th, td");
  if (role) showIfChanged(role, badge(tone, word));
  for (const [i, cell] of rest.entries()) setText(cell, cells[i] ?? "");
}
