import { el, find, onSubmit, setText } from "../dom";
import type { Class, Order, OrderKind } from "../wire";
import { record } from "./receipts";
import type { Recipients } from "./roster";
import { give, labTitle, ofClass, shelf } from "./school";

const WORDS: Partial<Record<OrderKind, { title: string; verb: string; destroys?: boolean }>> = {
  move: { title: "Move to a lab", verb: "Move" },
  tell: { title: "Send a message", verb: "Send" },
  unhide: { title: "Unhide the faults?", verb: "Unhide" },
  heal: { title: "Heal all faults?", verb: "Heal" },
  reset: { title: "Reset their clusters?", verb: "Reset", destroys: true },
  remove: { title: "Remove their seats?", verb: "Remove", destroys: true },
  end: { title: "End this class?", verb: "End the class", destroys: true },
};

/** Asks for what an order needs, or only for a yes, and gives it. The answer comes as a receipt. */
export class OrderDialog {
  private readonly dialog = find<HTMLDialogElement>("#order-dialog");
  private readonly lab = find<HTMLSelectElement>("#order-lab");
  private readonly text = find<HTMLTextAreaElement>("#order-text");
  private readonly name = find<HTMLInputElement>("#order-name");
  private kind: OrderKind = "tell";
  private to: Recipients = { label: "" };
  private className = "";

  constructor() {
    find<HTMLAnchorElement>("#last-results").href = ofClass("results");
    this.name.addEventListener("input", () => this.checkName());
    onSubmit("#order-form", () => this.send());
  }

  open(kind: OrderKind, to: Recipients, { plan }: Class): void {
    const { title = "", verb = "", destroys } = WORDS[kind] ?? {};
    Object.assign(this, { kind, to, className: plan.name });
    setText(find("#order-title"), title);
    setText(find("#order-to"), kind === "end" ? plan.name : `For ${to.label}`);
    setText(find("#order-send"), verb);
    find("#order-send").className = destroys ? "button danger" : "button primary";
    for (const part of this.dialog.querySelectorAll("fieldset"))
      part.hidden = part.disabled = part.dataset.kind !== kind;
    this.offerLabs(plan.labs ?? []);
    this.name.value = "";
    this.checkName();
    this.dialog.showModal();
    find("fieldset:enabled :is(select, textarea, input), [data-close]", this.dialog).focus();
  }

  /** The class's own labs come first. A move to another adds that to them. */
  private offerLabs(offered: string[]): void {
    const group = (label: string, ids: string[]) =>
      ids.length ? Object.assign(el("optgroup", "", ...ids.map((id) => new Option(labTitle(id), id))), { label }) : "";
    const tracks = shelf.tracks.map(({ title, labs = [] }) => ({ title, ids: labs.map(({ id }) => id) }));
    const isOffered = (id: string) => offered.includes(id);
    this.lab.replaceChildren(
      new Option("Choose a lab…", ""),
      group("In this class", tracks.flatMap(({ ids }) => ids).filter(isOffered)),
      ...tracks.map(({ title, ids }) =>
        group(
          title,
          ids.filter((id) => !isOffered(id)),
        ),
      ),
    );
  }

  private checkName(): void {
    const matches = this.name.value.trim().normalize() === this.className;
    this.name.setCustomValidity(matches ? "" : `Type “${this.className}”.`);
  }

  private async send(): Promise<void> {
    const { kind, to } = this;
    const order: Omit<Order, "class"> = { kind, seats: to.seats };
    let what = `${WORDS[kind]?.verb} for ${to.label}`;
    if (kind === "move") {
      order.lab = this.lab.value;
      what = `Move ${to.label} to “${labTitle(order.lab)}”`;
    } else if (kind === "tell") {
      order.text = this.text.value;
      what = `Message to ${to.label}`;
    } else if (kind === "end") order.text = this.name.value;
    this.dialog.close();
    // A message that failed is kept for another try.
    if ((await record(what, give(order))) && this.text.value === order.text) this.text.value = "";
  }
}
