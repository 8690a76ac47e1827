import { el, find } from "../dom";
import { placeName } from "./places";

/** The controls that answer a diagnosis. They stand under the text, so that hints do not push them out of sight. */
export class DiagnosisForm {
  private readonly form = find("#lab-diagnosis");
  private readonly list = find<HTMLSelectElement>("#lab-place");
  private offered = "";

  /** With no places it is hidden. What the learner has picked stays for as long as the places do. */
  offer(places: readonly string[]): void {
    this.form.hidden = places.length === 0;
    if (places.join() === this.offered) return;
    this.offered = places.join();
    const option = (label: string, value: string) => Object.assign(el("option", "", label), { value });
    this.list.replaceChildren(option("Or from this list…", ""), ...places.map((id) => option(placeName(id), id)));
  }

  setChoosing(choosing: boolean): void {
    find("#lab-choose").ariaPressed = String(choosing);
  }
}
