import { call } from "../api";
import { find, patch, setText } from "../dom";
import { FaultForm } from "../faults/form";
import { faultOptions, likeliest, type Offer, offersNamed, offersOf } from "../faults/offers";
import { asSentence } from "../format";
import { note } from "../side/parts";
import type { Fault } from "../wire";
import { record } from "./receipts";
import type { Recipients } from "./roster";
import { give, ofClass } from "./school";

/** Sets a fault up as the workbench does, and sends it to learners' clusters. */
export class FaultDialog {
  private readonly dialog = find<HTMLDialogElement>("#send-fault");
  private readonly picker = find<HTMLSelectElement>("#fault-kind");
  private readonly setup = find("#fault-setup");
  private offers: Offer[] = [];
  private to: Recipients = { label: "" };

  constructor() {
    this.picker.addEventListener("change", () => this.choose());
  }

  async open(to: Recipients): Promise<void> {
    this.to = to;
    setText(find("#fault-to"), `For ${to.label}`);
    this.picker.replaceChildren(new Option("Choose a fault…", ""));
    this.setup.replaceChildren();
    this.dialog.showModal();
    try {
      this.offers = offersOf(await (await call(ofClass("faults"))).json());
      this.picker.replaceChildren(new Option("Choose a fault…", ""), ...faultOptions(this.offers));
    } catch (error) {
      patch(this.setup, note("bad", `The faults cannot be listed. ${asSentence(error)}`));
    }
  }

  private choose(): void {
    const offers = offersNamed(this.offers, this.picker.value);
    const deliver = async (fault: Fault) => this.send(fault);
    this.setup.replaceChildren(
      offers.length ? new FaultForm(likeliest(offers), offers, undefined, deliver).element : "",
    );
  }

  private send(fault: Fault): Fault {
    const hidden = find<HTMLInputElement>("#fault-hidden").checked;
    const what = `${hidden ? "Hidden fault" : "Fault"} “${fault.name} on ${fault.target}” for ${this.to.label}`;
    this.dialog.close();
    void record(what, give({ kind: "break", seats: this.to.seats, fault: { ...fault, hidden } }));
    return fault;
  }
}
