import { get } from "../api";
import { type Child, el, find, patch, tagged } from "../dom";
import { count, reason } from "../format";
import { fold, listing, muted, note } from "../side/parts";
import type { Catalogue, LabCard, Track } from "../wire";
import { cardFacts, cardProgress, isUnderWay, startButton } from "./card";
import { action, sentence } from "./prose";

/** The list of labs: its dialog, and the way into it from free play. */
export class CatalogueDialog {
  private readonly dialog = find<HTMLDialogElement>("#catalogue");
  private catalogue: Catalogue | undefined;
  private problem = "";
  private openLab: string | undefined;
  private latest: Promise<void> = Promise.resolve();

  /** Fetches it again, after any fetch that is under way. */
  refresh(): Promise<void> {
    this.latest = this.latest.then(async () => {
      try {
        this.catalogue = await get<Catalogue>("/api/labs");
        this.problem = "";
      } catch (error) {
        this.problem = reason(error);
      }
      this.render();
    });
    return this.latest;
  }

  setOpenLab(id: string | undefined): void {
    if (id === this.openLab) return;
    this.openLab = id;
    this.render();
  }

  find(id: string | undefined): LabCard | undefined {
    return this.catalogue?.tracks?.flatMap(({ labs = [] }) => labs).find((lab) => lab.id === id);
  }

  open(): void {
    this.render();
    this.dialog.showModal();
    void this.refresh();
  }

  showTrack(id: string): void {
    const heading = find(`#track-${CSS.escape(id)} h3`);
    heading.scrollIntoView({ block: "start" });
    heading.focus();
  }

  private render(): void {
    const { tracks = [], problems = [], next } = this.catalogue ?? {};
    const suggested = this.find(next);
    const all = action("catalogue", undefined, "button", "All labs");
    patch(
      find("#tour-labs"),
      el("h3", "eyebrow", "Guided labs"),
      suggested && el("b", "", ...sentence(suggested.title)),
      suggested && cardFacts(suggested),
      el("div", "buttons", suggested && startButton(suggested, "button primary"), all),
    );
    patch(find("#catalogue-tracks"), ...tracks.map(trackLink));
    patch(
      find("#catalogue-list"),
      this.problem &&
        el("div", "section", note("bad", this.problem), action("refresh", undefined, "button", "Try again")),
      !this.catalogue && !this.problem && muted("Loading…"),
      problems.length > 0 &&
        tagged(fold([`${count(problems.length, "problem")} in the lab files`], listing("", problems.join("\n"))), {
          tone: "bad",
        }),
      this.catalogue &&
        el("div", "lab-cards first", suggested && this.card(suggested, "Suggested next"), this.freePlay()),
      ...tracks.map((track) => this.track(track)),
    );
  }

  private track({ id, title, summary, labs = [] }: Track): HTMLElement {
    const heading = Object.assign(el("h3", "", title), { tabIndex: -1 });
    const cards = el("div", "lab-cards", ...labs.map((lab) => this.card(lab)));
    return Object.assign(el("section", "", heading, muted(summary), cards), { id: `track-${id}` });
  }

  private card(lab: LabCard, label?: string): HTMLElement {
    const isOpen = lab.id === this.openLab;
    const again = isUnderWay(lab) && !lab.unmet && action("start", lab.id, "button quiet", "Start over");
    const start = isOpen ? goOn("Return to it") : startButton(lab, label ? "button primary" : "button");
    const card = el(
      "article",
      label || isOpen ? "lab-card marked" : "lab-card",
      (label || isOpen) && el("span", "eyebrow", isOpen ? "Open now" : label),
      el("b", "", ...sentence(lab.title)),
      el("p", "", ...sentence(lab.summary)),
      note("retry", lab.unmet),
      el("div", "line", el("div", "", cardFacts(lab), cardProgress(lab)), el("div", "buttons", again, start)),
    );
    return tagged(card, { lab: lab.id });
  }

  private freePlay(): Child {
    return el(
      "article",
      "lab-card",
      el("span", "eyebrow", this.openLab ? "No lab" : "Open now"),
      el("b", "", "Free play"),
      el("p", "", "The cluster as it is, with no steps and no checks. Your progress is kept."),
      el(
        "div",
        "line",
        el("span"),
        this.openLab ? action("leave", undefined, "button", "Leave the lab") : goOn("Return to it"),
      ),
    );
  }
}

const goOn = (label: string): HTMLElement => action("close", undefined, "button", label);

function trackLink({ id, title, labs = [] }: Track): HTMLElement {
  const done = labs.filter(({ completed }) => completed).length;
  return action("track", id, "", title, el("span", "muted", `${done} of ${labs.length}`));
}
