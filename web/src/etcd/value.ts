import { diffLines } from "diff";
import { command } from "../api";
import { button, el, KeyedList, setText, toned } from "../dom";
import { count, reason } from "../format";
import type { Page } from "../page";
import type { KeyTree, KeyValue, KeyVersion, ValueQuery } from "../wire";
import { asText, fromBase64, hexDump, size } from "./bytes";
import { choice } from "./choice";

/** The sandbox's first and largest number of versions. */
const VERSIONS = { first: 20, most: 1000 };
/** A line of sixteen bytes needs this many rem. */
const WIDE_DUMP = 38;

function scroller(className: string, label: string): HTMLElement {
  const pre = el("pre", className);
  pre.tabIndex = 0;
  pre.role = "group";
  pre.ariaLabel = label;
  return pre;
}

/** One key: its history, its bytes and what they mean. */
export class ValuePane {
  readonly element = el("section", "etcd-value");
  key = "";
  private readonly hint = el("div", "etcd-empty");
  private readonly title = el("code", "clip");
  private readonly inspect: HTMLButtonElement;
  private readonly facts = el("span", "etcd-facts muted clip");
  private readonly follow = button("link", () => this.pin(undefined), "Back to the latest");
  private readonly deleted = toned("bad", el("span", "pill"));
  private readonly versionList = el("span", "etcd-versions");
  private readonly older = button("link", () => this.showOlder());
  private readonly end = el("span", "etcd-end muted");
  private readonly explanation = el("p", "etcd-explanation");
  private readonly rawNote = el("span", "muted clip");
  private readonly raw = scroller("etcd-raw", "Raw bytes");
  private readonly decodedNote = el("span", "muted clip");
  private readonly decoded = scroller("etcd-decoded", "Decoded object");
  private readonly managed = Object.assign(el("input"), { type: "checkbox" });
  private readonly managedChoice = el("label", "check", this.managed, "managedFields");
  private readonly body: HTMLElement;
  private readonly history: KeyedList<KeyVersion>;
  private form: "hex" | "text" = "hex";
  private value: KeyValue | undefined;
  private tree: KeyTree | undefined;
  /** The revision of the tree, and of the version that was picked from the history. */
  private past: number | undefined;
  private pinned: number | undefined;
  /** True while the value on show is another key's. */
  private newlySelected = false;
  private versions = VERSIONS.first;
  /** Stands for the last question and for all that its answer depends on. */
  private stamp = "";

  constructor(page: Page) {
    this.element.ariaLabel = "Value";
    this.inspect = button("button quiet", () => page.inspectObject(this.key), "Inspect object");
    this.inspect.id = "etcd-inspect";
    const forms = choice("Form of the bytes", { hex: "Hex", text: "Text" }, (form) => {
      this.form = form;
      this.showRaw();
    });
    const versions = el("div", "etcd-history", el("b", "", "History"), this.follow, this.deleted, this.versionList);
    this.body = el(
      "div",
      "etcd-value-body",
      el("div", "etcd-line", this.title, el("span", "spacer"), this.facts, this.inspect),
      el("div", "etcd-line", versions, this.older, this.end),
      this.explanation,
      el(
        "div",
        "etcd-sides",
        el("div", "", el("div", "etcd-line", el("b", "", "Raw"), this.rawNote, el("span", "spacer"), forms), this.raw),
        el(
          "div",
          "",
          el("div", "etcd-line", el("b", "", "Decoded"), this.decodedNote, el("span", "spacer"), this.managedChoice),
          this.decoded,
        ),
      ),
    );
    this.history = new KeyedList(
      this.versionList,
      (version) => String(version.revision),
      ({ revision, version }) => {
        const chip = button("etcd-version", () => this.pin(revision), `r${revision}`);
        chip.title = `Version ${version}, written at revision ${revision}`;
        return chip;
      },
      (chip, { revision }) => {
        chip.ariaPressed = String(revision === this.value?.revision);
      },
    );
    this.managed.addEventListener("change", () => void this.load());
    this.element.append(this.hint, this.body);
    this.say("Pick a key", "Every object in the cluster is one key here. A row lights up when it is written.");
    new ResizeObserver(() => this.showRaw()).observe(this.raw);
  }

  select(key: string): void {
    this.key = key;
    this.pinned = undefined;
    this.versions = VERSIONS.first;
    this.newlySelected = true;
  }

  /** Follows the tree, which was read at a past revision or else at the present. */
  showTree(tree: KeyTree, past: number | undefined): void {
    if (past !== this.past) this.pinned = undefined;
    this.tree = tree;
    this.past = past;
    if (this.key) void this.load();
  }

  private pin(revision: number | undefined): void {
    this.pinned = revision;
    void this.load();
  }

  private showOlder(): void {
    this.versions *= 4;
    void this.load();
  }

  private async load(): Promise<void> {
    const { tree, key, versions } = this;
    if (!tree) return;
    // The last version of a key that is deleted while on show stays in etcd, and so on show.
    const last = !tree.selected && !this.newlySelected ? this.value?.revision : undefined;
    const query: ValueQuery = {
      member: tree.member,
      key,
      revision: this.pinned ?? this.past ?? last,
      versions,
      managedFields: this.managed.checked,
    };
    const stamp = JSON.stringify([query, tree.selected, tree.compacted, tree.problem]);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    if (tree.problem) return this.say(key, tree.problem);
    try {
      const value = await command<KeyValue>("/api/etcd/value", query);
      if (stamp !== this.stamp) return;
      if (value.problem) throw new Error(value.problem);
      this.show(value);
    } catch (error) {
      if (stamp !== this.stamp) return;
      this.say(key, reason(error));
      // The next tree brings another try, at the latest version.
      this.stamp = "";
      this.value = undefined;
      this.pinned = undefined;
    }
  }

  private say(title: string, text: string): void {
    this.body.hidden = true;
    this.hint.hidden = false;
    this.hint.replaceChildren(el("b", "", title), el("p", "", text));
  }

  private show(value: KeyValue): void {
    const before = this.newlySelected ? undefined : this.value;
    this.value = value;
    this.hint.hidden = true;
    this.body.hidden = false;
    setText(this.title, this.key);
    this.title.title = this.key;
    setText(this.facts, `version ${value.version} · created at r${value.created}${value.lease ? " · expires" : ""}`);
    this.facts.title = value.lease ? `It is deleted when the etcd lease ${value.lease} runs out.` : "";
    this.inspect.hidden = !value.object || Boolean(value.deleted) || !this.key.startsWith("/registry/");
    this.explanation.replaceChildren(el("span", "tag real", value.encoding), " ", value.explanation);
    this.showHistory(value);
    this.showRaw();
    if (value.decoded !== before?.decoded || value.previous !== before?.previous || !before) this.showDecoded(value);
    if (this.newlySelected) for (const side of [this.raw, this.decoded]) side.scrollTo(0, 0);
    this.newlySelected = false;
  }

  private showHistory({ history = [], older, lost, compacted, deleted }: KeyValue): void {
    this.history.render(history);
    this.follow.hidden = this.pinned === undefined || Boolean(deleted);
    this.deleted.hidden = !deleted;
    setText(this.deleted, `deleted at r${deleted}`);
    const canAsk = Boolean(older) && history.length < VERSIONS.most;
    this.older.hidden = !canAsk;
    this.end.hidden = canAsk;
    setText(this.older, `${older} older`);
    if (lost) setText(this.end, `${count(lost, "older version")} compacted at r${compacted}`);
    else setText(this.end, older ? `${older} older: read at a revision` : "since it was created");
  }

  private showRaw(): void {
    if (!this.value) return;
    const bytes = fromBase64(this.value.raw);
    const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    const width = this.raw.offsetWidth / rem >= WIDE_DUMP ? 16 : 8;
    const whole = size(this.value.size);
    this.raw.dataset.form = this.form;
    setText(this.raw, this.form === "hex" ? hexDump(bytes, width) : asText(bytes));
    setText(this.rawNote, bytes.length < this.value.size ? `first ${size(bytes.length)} of ${whole}` : whole);
  }

  private showDecoded({ decoded = "", previous, cut, encoding }: KeyValue): void {
    const changes = previous === undefined ? undefined : diffLines(previous, decoded, { maxEditLength: 500 });
    const parts = changes?.map(({ added, removed, value }) =>
      added || removed
        ? el(
            added ? "ins" : "del",
            "",
            ...(value.match(/.*\n?/g) ?? []).filter(Boolean).map((line) => el("span", "", line)),
          )
        : value,
    );
    this.decoded.dataset.empty =
      encoding === "encrypted" ? "It cannot be decoded without the key." : "There is no object to show.";
    this.decoded.replaceChildren(...(decoded ? (parts ?? [decoded]) : []));
    this.managedChoice.hidden = !decoded;
    const what = changes ? "with its last change" : "as YAML";
    setText(this.decodedNote, !decoded ? "" : cut ? "only its start" : what);
  }
}
