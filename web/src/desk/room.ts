import { command } from "../api";
import { copy, openWithLink } from "../copy";
import { el, find, KeyedList, onClick, setText } from "../dom";
import { count } from "../format";
import { leave } from "../retry";
import type { Class, Desk, Load, OrderKind } from "../wire";
import { FaultDialog } from "./fault";
import { Grid } from "./grid";
import { OrderDialog } from "./orders";
import { Overview } from "./overview";
import { Planner } from "./plan";
import { record } from "./receipts";
import { recipients } from "./roster";
import { classID, deskOf, ofClass } from "./school";

/** The orders that destroy work are never for everyone by default. */
const mustName = (kind: string | undefined): boolean => kind === "reset" || kind === "remove";

function loadText({ capacity, awake, spare, queued, asleep }: Load): string {
  const rest = [spare && `${spare} spare`, asleep && `${asleep} asleep`, queued && `${queued} in the queue`];
  return [`Server: ${awake} of ${count(capacity, "cluster")} in use`, ...rest].filter(Boolean).join(" · ");
}

/** The instructor's own view, which joins the parts of the desk. */
export class Room {
  private shown: Class | undefined;
  private readonly buttons = [...document.querySelectorAll<HTMLElement>("[data-order]")];
  private readonly planner = new Planner();
  private readonly orders = new OrderDialog();
  private readonly faults = new FaultDialog();
  private readonly grid: Grid = new Grid(() => this.showSelection());
  private readonly overview = new Overview((learners) => {
    this.grid.select(learners);
    document.querySelector("#rows tr:has(:checked)")?.scrollIntoView({ block: "nearest" });
  });
  private readonly picker = find<HTMLSelectElement>("#classes");
  private readonly classes = new KeyedList<Class>(
    this.picker,
    ({ plan }) => plan.id ?? "",
    ({ plan }) => Object.assign(el("option"), { value: plan.id, defaultSelected: plan.id === classID }),
    (option, { plan }) => setText(option, plan.name),
  );

  constructor() {
    find("#desk-bar").hidden = false;
    find<HTMLAnchorElement>("#open-projector").href = `${deskOf(classID)}&view=projector`;
    this.picker.addEventListener("change", () => location.assign(deskOf(this.picker.value)));
    for (const button of this.buttons)
      button.addEventListener(
        "click",
        () => button.ariaDisabled !== "true" && this.ask(button.dataset.order as OrderKind),
      );
    for (const cancel of document.querySelectorAll("[data-close]"))
      cancel.addEventListener("click", () => cancel.closest("dialog")?.close());
    onClick("#first-class", () => this.planner.open(true));
    onClick("#new-class", () => this.planner.open(true));
    onClick("#edit-class", () => this.planner.open(false));
    onClick("#end-class", () => this.ask("end"));
    onClick("#results", () => Object.assign(el("a"), { href: ofClass("results"), download: "" }).click());
    onClick("#learner-link", () => this.offerLink());
    onClick("#copy-join", () => record("Copy the link that joins this class", this.copyJoinLink()));
    // Not a link, whose address a hover would show. Its path works at whichever address this desk is open.
    onClick("#open-own", () => this.shown && open(new URL(this.shown.presenterLink).pathname, "_blank", "noopener"));
    onClick("#sign-out", () => record("Sign out", signOut()));
  }

  show({ classes = [], learners = [], polls = [], load }: Desk, shown: Class | undefined): void {
    const newest = classes.at(-1);
    if (!shown && newest) leave(deskOf(newest.plan.id));
    this.shown = shown;
    setText(find("#load"), loadText(load));
    setText(find("#plan-room"), `The server has room for ${load.capacity}.`);
    find("#no-class").hidden = Boolean(newest);
    for (const part of document.querySelectorAll<HTMLElement>("#room, [data-needs-class]")) part.hidden = !shown;
    const hands = learners.filter(({ hand }) => hand).length;
    document.title = [hands && count(hands, "raised hand"), shown?.plan.name, "Desk"].filter(Boolean).join(" · ");
    this.grid.show(learners);
    this.overview.show(learners, polls);
    if (!shown) return;
    this.classes.render(classes);
    this.planner.show(shown.plan);
    setText(find("#class-code"), shown.code);
    setText(find("#class-address"), new URL(shown.link).origin);
  }

  private showSelection(): void {
    const selected = this.grid.selected.length;
    setText(find("#recipients"), selected ? `${selected} selected:` : "Everyone:");
    for (const button of this.buttons) button.ariaDisabled = String(mustName(button.dataset.order) && selected === 0);
    find("#learner-link").ariaDisabled = String(selected !== 1);
  }

  private ask(kind: OrderKind): void {
    if (!this.shown) return;
    const to = recipients(kind === "end" ? [] : this.grid.selected, this.shown.enrolled, mustName(kind));
    if (kind === "break") void this.faults.open(to);
    else this.orders.open(kind, to, this.shown);
  }

  private offerLink(): void {
    const [learner, other] = this.grid.selected;
    if (!learner || other) return;
    setText(find("#link-owner"), learner.name);
    openWithLink(find("#link-dialog"), learner.link);
  }

  private async copyJoinLink(): Promise<undefined> {
    const link = this.shown?.link ?? "";
    if (!copy(link, find("#copy-join"))) throw new Error(`The browser refused to copy “${link}”`);
  }
}

async function signOut(): Promise<undefined> {
  await command("/desk/api/sign-out", {});
  leave("/");
}
