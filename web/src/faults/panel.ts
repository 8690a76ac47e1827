import { el } from "../dom";
import { reason } from "../format";
import type { Part } from "../page";
import { note } from "../side/parts";
import type { FaultKind, Status } from "../wire";
import { FaultForm } from "./form";
import { faultOptions, type Offer, offersNamed, offersOf, reaches } from "./offers";
import { StandingList } from "./standing";

/** What is wrong with one component or node, and what can be done to it. */
export class FaultPanel implements Part {
  private readonly standing = new StandingList();
  private readonly picker = el("select", "", new Option("Choose a fault…", ""));
  private readonly chosen = el("div");
  readonly element = el(
    "section",
    "fault-panel",
    this.standing.element,
    el("label", "fault-picker", el("b", "", "Break"), this.picker),
    this.chosen,
  );
  private offers: Offer[] = [];

  constructor(
    private readonly name: string,
    private status: Status | undefined,
    catalogue: Promise<FaultKind[]>,
  ) {
    this.picker.disabled = true;
    this.picker.addEventListener("change", () => this.choose());
    catalogue.then(
      (kinds) => this.offer(offersOf(kinds).filter((offer) => reaches(offer, name, this.status))),
      (error) => this.chosen.replaceChildren(note("bad", `The faults cannot be loaded. ${reason(error)}`) || ""),
    );
  }

  showStatus(status: Status | undefined): void {
    this.status = status;
    const offered = (status?.faults ?? []).filter(({ name, target }) =>
      this.offers.some((offer) => offer.kind.name === name && offer.target === target),
    );
    this.standing.show(offered);
  }

  private offer(offers: Offer[]): void {
    this.offers = offers;
    this.element.hidden = offers.length === 0;
    this.picker.append(...faultOptions(offers));
    this.picker.disabled = false;
    this.showStatus(this.status);
  }

  private choose(): void {
    const offers = offersNamed(this.offers, this.picker.value);
    const first = offers.find(({ target }) => target === this.name) ?? offers[0];
    const fold = () => {
      this.picker.value = "";
      this.choose();
      this.picker.focus();
    };
    this.chosen.replaceChildren(first ? new FaultForm(first, offers, fold).element : "");
    this.chosen.scrollIntoView({ block: "nearest" });
  }
}
