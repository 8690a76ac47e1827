import { el, find, KeyedList, patch, setText } from "../dom";
import { asSentence, count } from "../format";
import type { Class, Desk } from "../wire";
import { onReveal, pollName, pollParts } from "./poll";
import { give, labTitle, ofClass } from "./school";

type Slide = { value: string; label: string };

/** What the room may see: how to join, or one poll. It draws no learner's name and no link. */
export class Projector {
  private readonly slide = find<HTMLSelectElement>("#slide");
  private readonly slides = new KeyedList<Slide>(
    this.slide,
    ({ value }) => value,
    ({ value }) => Object.assign(el("option"), { value }),
    (option, { label }) => setText(option, label),
  );
  private problem = "";
  private redraw = () => {};

  constructor() {
    document.title = "Projector · Control Plane Playground";
    find("#projector").hidden = false;
    this.slide.addEventListener("change", () => this.redraw());
    onReveal(find("#slide-poll"), async (poll) => {
      this.problem = await give({ kind: "reveal", poll }).then(() => "", asSentence);
    });
  }

  show(desk: Desk, shown: Class | undefined): void {
    this.redraw = () => this.show(desk, shown);
    const { polls = [], address } = desk;
    this.slides.render([
      { value: "", label: "How to join" },
      ...polls.map((poll) => ({ value: poll.id, label: `${labTitle(poll.lab)}: ${pollName(poll)}` })),
    ]);
    this.slide.hidden = polls.length === 0;
    const poll = polls.find(({ id }) => id === this.slide.value);
    find("#slide-join").hidden = !shown || Boolean(poll);
    find("#slide-poll").hidden = !poll;
    // A spread on the wall would sway those who have yet to answer.
    if (poll) patch(find("#slide-poll"), ...pollParts(poll, Boolean(poll.revealed)));
    setText(find("#projector-class"), shown?.plan.name ?? "This class has ended");
    const joined =
      shown && `${count(shown.enrolled, "learner")} so far${shown.plan.locked ? " · The class is locked" : ""}`;
    setText(find("#projector-count"), this.problem || (joined ?? ""));
    if (!shown) return;
    setText(find("#projector-address"), address);
    setText(find("#projector-code"), shown.code);
    find<HTMLImageElement>("#qr").src ||= ofClass("qr");
  }
}
