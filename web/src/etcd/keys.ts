import { command } from "../api";
import { el, mark, setText, toned } from "../dom";
import { count } from "../format";
import type { Page } from "../page";
import { Poller } from "../poller";
import { showIfChanged } from "../side/parts";
import type { KeyQuery, KeyTree, Status } from "../wire";
import { Tree } from "./tree";
import { ValuePane } from "./value";

const PAUSE_MS = 1000;

function field(id: string, type: string, label: string, placeholder: string): HTMLInputElement {
  return Object.assign(el("input"), {
    id,
    type,
    placeholder,
    ariaLabel: label,
    autocomplete: "off",
    spellcheck: false,
  });
}

/** The key tree of one member, beside the value of the selected key. */
export class Keys {
  readonly element: HTMLElement;
  /** Its part of the view's bar. */
  readonly tools: HTMLElement;
  readonly poller: Poller<[KeyQuery, KeyTree]>;
  private readonly search = field("etcd-search", "search", "Search the keys", "Search keys");
  private readonly revision = field("etcd-revision", "number", "Read at revision", "latest");
  private readonly member = el("select", "", new Option("automatic", ""));
  private readonly source = el("span", "", "Loading");
  private readonly pill = toned("busy", el("span", "pill etcd-source", mark(), this.source));
  private readonly empty = el("div", "etcd-empty");
  private readonly totals = el("p", "etcd-totals muted clip");
  private readonly tree: Tree;
  private readonly value: ValuePane;

  constructor(page: Page) {
    const refresh = () => this.poller.refresh();
    this.value = new ValuePane(page);
    this.tree = new Tree(refresh, (key) => {
      this.value.select(key);
      refresh();
    });
    this.revision.min = "1";
    this.member.id = "etcd-member";
    this.member.addEventListener("change", refresh);
    this.revision.addEventListener("input", refresh);
    this.search.addEventListener("input", () => {
      this.tree.open.delete("");
      refresh();
    });
    this.tools = el(
      "div",
      "etcd-tools",
      el("label", "", "Read from", this.member),
      el("label", "", "at revision", this.revision),
      el("span", "spacer"),
      this.pill,
    );
    const side = el("div", "etcd-side", this.search, this.tree.element, this.empty, this.totals);
    this.element = el("div", "etcd-keys", side, this.value.element);
    this.poller = new Poller(
      PAUSE_MS,
      () => this.ask(),
      ([query, tree]) => this.show(query, tree),
    );
  }

  showStatus(status: Status | undefined): void {
    this.poller.showStatus(status);
    const names = status?.components?.filter(({ program }) => program === "etcd").map(({ name }) => name);
    const [best, ...listed] = this.member.options;
    if (!best || !names || names.join() === listed.map(({ value }) => value).join()) return;
    const chosen = this.member.value;
    this.member.replaceChildren(best, ...names.map((name) => new Option(name)));
    this.member.value = names.includes(chosen) ? chosen : "";
  }

  private async ask(): Promise<[KeyQuery, KeyTree]> {
    const revision = Math.floor(this.revision.valueAsNumber);
    const query: KeyQuery = {
      member: this.member.value,
      revision: revision >= 1 ? Math.min(revision, Number.MAX_SAFE_INTEGER) : undefined,
      search: this.search.value.trim(),
      open: Object.fromEntries(this.tree.open),
      selected: this.value.key,
    };
    return [query, await command<KeyTree>("/api/etcd/keys", query)];
  }

  private show(query: KeyQuery, tree: KeyTree): void {
    const rows = tree.rows ?? [];
    this.tree.element.classList.toggle("found", Boolean(query.search));
    this.tree.show(rows);
    this.value.showTree(tree, query.revision);
    this.empty.hidden = rows.length > 0;
    const nothing = query.search ? "No key holds all of these words." : "There are no keys at this revision.";
    showIfChanged(this.empty, el("p", "", tree.problem ?? nothing));

    const kept = tree.compacted ? `compacted at r${tree.compacted}` : "never compacted";
    const keys = `${query.search ? `${tree.matches ?? 0} of ` : ""}${count(tree.keys, "key")}`;
    const totals = [!tree.problem && keys, tree.unread && `${tree.unread} not listed`, tree.revision && kept];
    setText(this.totals, totals.filter(Boolean).join(" · "));
    this.totals.title = this.totals.textContent ?? "";

    const at = `${tree.member} at r${tree.revision}`;
    toned(!tree.revision ? "bad" : tree.stale ? "idle" : "ok", this.pill);
    if (!tree.revision) setText(this.source, "No answer");
    else setText(this.source, tree.stale ? `Without quorum: serializable read of ${at}, may be stale` : `Live: ${at}`);
    this.pill.title = "A serializable read: one member's own copy, without asking the others.";
  }
}
