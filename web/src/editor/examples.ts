import { el, find } from "../dom";
import { type Drafts, draftTitle } from "./drafts";

const picker = (): HTMLSelectElement => find("#examples");

/** The examples' texts by title, in the order of the list. */
export function examples(): Map<string, string> {
  return new Map([...picker().options].flatMap(({ text, dataset }) => (dataset.text ? [[text, dataset.text]] : [])));
}

/** The list of examples and of the texts that they replaced. */
export class Picker {
  private listed: readonly string[] = [];

  constructor(
    private readonly drafts: Drafts,
    choose: (text: string) => void,
  ) {
    picker().addEventListener("change", () => {
      const text = picker().selectedOptions[0]?.dataset.text;
      if (text !== undefined) choose(text);
    });
  }

  /** Selects the entry that equals the editor's text, if one does. */
  show(text: string): void {
    if (this.listed !== this.drafts.earlier) {
      this.listed = this.drafts.earlier;
      const options = this.listed.map((draft) => {
        const option = el("option", "", draftTitle(draft));
        option.dataset.text = draft;
        return option;
      });
      find("#drafts").replaceChildren(...options);
      find("#drafts").hidden = options.length === 0;
    }
    const match = [...picker().options].findIndex((option) => option.dataset.text === text);
    picker().selectedIndex = Math.max(match, 0);
    picker().disabled = false;
  }
}
