import { button, el, find, KeyedList, patch, setText } from "../dom";
import { groupBy } from "../faults/offers";
import { stopwatch } from "../format";
import type { Learner, Poll } from "../wire";
import { bar, onReveal, pollName, pollParts } from "./poll";
import { record } from "./receipts";
import { position, sorted } from "./roster";
import { stepName } from "./row";
import { give, labTitle, since } from "./school";

const placeOf = (learner: Learner): string => `${learner.lab ?? ""}/${position(learner)}`;

/** A line of the spread: the title of a lab, or one of its steps and who is there. */
type Line = { key: string; label: string; there?: Learner[] };

/** The class at a glance: who has asked for help, who is at which step, and what they have predicted. */
export class Overview {
  private learners: Learner[] = [];
  private readonly hands = new KeyedList<Learner>(
    find("#hands"),
    ({ seat }) => seat,
    (learner) => this.createHand(learner),
    (item, { hand = "" }) => setText(find("time", item), stopwatch(since(hand))),
  );
  private readonly spread = new KeyedList<Line>(
    find("#spread"),
    ({ key }) => key,
    ({ key, there }) =>
      there ? button("", () => this.select(this.learners.filter((each) => placeOf(each) === key))) : el("h3", "clip"),
    (element, { label, there }) => {
      const tally = there ? [bar(there.length / this.learners.length), el("b", "", String(there.length))] : [];
      patch(element, el("span", "clip", label), ...tally);
    },
  );
  private readonly polls = new KeyedList<Poll>(
    find("#polls"),
    ({ id }) => id,
    () => el("div", "poll"),
    (element, poll) => patch(element, ...pollParts(poll, true)),
  );
  private known: Poll[] = [];

  constructor(private readonly select: (learners: Learner[]) => void) {
    onReveal(find("#polls"), (id) => {
      const poll = this.known.find((each) => each.id === id);
      if (poll) void record(`Reveal “${pollName(poll)}”`, give({ kind: "reveal", poll: id }));
    });
  }

  show(learners: Learner[], polls: Poll[]): void {
    Object.assign(this, { learners, known: polls });
    this.hands.render(sorted(learners, "hand").filter(({ hand }) => hand));
    this.spread.render([...groupBy(sorted(learners, "step"), ({ lab = "" }) => lab)].flatMap(linesOfLab));
    this.polls.render(polls);
  }

  private createHand(learner: Learner): HTMLElement {
    const { seat, name } = learner;
    const lower = () => void record(`Lower the hand of ${name}`, give({ kind: "lower-hand", seats: [seat] }));
    const choose = button("link clip", () => this.select([learner]), el("bdi", "", name));
    const done = Object.assign(button("button quiet", lower, "Lower"), { ariaLabel: `Lower the hand of ${name}` });
    return el("li", "", choose, el("time", "muted"), done);
  }
}

function linesOfLab([lab, learners]: [string, Learner[]]): Line[] {
  const steps = [...groupBy(learners, placeOf)].map(([key, there]) => {
    // A lab's cases may have different titles at one step.
    const names = new Set(there.map(stepName));
    const label = names.size > 1 ? `Step ${there[0]?.step}` : [...names].join();
    return { key, there, label: lab ? label : "Free play" };
  });
  return lab ? [{ key: lab, label: labTitle(lab) }, ...steps] : steps;
}
