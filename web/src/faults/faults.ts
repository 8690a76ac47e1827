import { command, get } from "../api";
import { button, el, find, setText } from "../dom";
import { reason } from "../format";
import type { Part } from "../page";
import { note } from "../side/parts";
import type { FaultKind, Status } from "../wire";
import { FaultForm } from "./form";
import { groupBy, likeliest, type Offer, offersOf } from "./offers";
import { FaultPanel } from "./panel";
import { StandingList } from "./standing";

/** Fetched for each use, since its targets come and go. */
const catalogue = (): Promise<FaultKind[]> => get("/api/faults");

/** The Break button and its dialog. */
export class Faults implements Part {
  private readonly opener = find<HTMLButtonElement>("#break");
  private readonly number = el("span");
  private readonly counter = el("span", "fault-count", this.number, el("span", "offscreen", " in force"));
  private readonly dialog = find<HTMLDialogElement>("#fault-dialog");
  private readonly layers = find("#fault-catalogue");
  private readonly chosen = find("#fault-chosen");
  private readonly standing = new StandingList("Nothing is broken on purpose.");
  private status: Status | undefined;
  /** The catalogue on show, so that opening it again keeps the learner's place. */
  private shown = "";

  constructor() {
    this.counter.hidden = true;
    this.opener.append(this.counter);
    this.opener.addEventListener("click", () => void this.open());
    find("#fault-standing").append(this.standing.element);
    find("#fault-close").addEventListener("click", () => this.dialog.close());
    const healAll = find("#heal-all");
    const request = async () => void (await command("/api/heal/all", {}));
    healAll.title = "playground heal --all";
    healAll.addEventListener("click", () => void this.standing.outcome.run(healAll, "Healing every fault…", request));
  }

  showStatus(status: Status | undefined): void {
    this.status = status;
    const faults = status?.faults ?? [];
    // A start-up that a fault holds up must still be healable.
    this.opener.disabled = !status?.components;
    this.counter.hidden = faults.length === 0;
    setText(this.number, String(faults.length));
    this.standing.show(faults);
  }

  /** What can be done to one component or node, for the inspector. */
  panel(target: string): Part & { element: HTMLElement } {
    return new FaultPanel(target, this.status, catalogue());
  }

  private async open(): Promise<void> {
    this.dialog.showModal();
    try {
      this.showCatalogue(await catalogue());
    } catch (error) {
      this.shown = "";
      this.layers.replaceChildren(note("bad", `The faults cannot be loaded. ${reason(error)}`) || "");
    }
  }

  private showCatalogue(kinds: FaultKind[]): void {
    if (JSON.stringify(kinds) === this.shown) return;
    this.shown = JSON.stringify(kinds);
    this.chosen.replaceChildren();
    const layers = [...groupBy(offersOf(kinds), ({ kind }) => kind.layer)].map(([layer, offers]) => {
      const chips = [...groupBy(offers, ({ kind }) => kind.name)].map(([name, same]) => this.chip(layer, name, same));
      return el("section", "", el("h3", "", layer), el("div", "", ...chips));
    });
    this.layers.replaceChildren(...layers);
  }

  private chip(layer: string, name: string, offers: Offer[]): HTMLElement {
    const choose = () => {
      for (const other of this.layers.querySelectorAll("button")) other.ariaPressed = String(other === chip);
      const form = new FaultForm(likeliest(offers), offers).element;
      this.chosen.replaceChildren(el("h3", "", name, el("span", "muted", ` · ${layer}`)), form);
      // The form comes after every chip, which is a long way by keyboard.
      find<HTMLElement>("select, input, button", form).focus();
    };
    const chip = button("button", choose, name);
    chip.ariaPressed = "false";
    chip.title = offers[0]?.kind.summary ?? "";
    chip.dataset.fault = `${layer}/${name}`;
    return chip;
  }
}
