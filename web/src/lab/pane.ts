import { el, find, KeyedList, patch, setText, toned } from "../dom";
import { recall, remember } from "../layout/settings";
import { isViewer } from "../setting";
import { note } from "../side/parts";
import type { LabState } from "../wire";
import { DiagnosisForm } from "./diagnosis";
import { pageParts } from "./pages";
import { action, sentence } from "./prose";
import { lastPage, news, pageAfter, reached, SITUATION } from "./reading";
import { standingRows } from "./standing";

/** How much of an explanation must be in sight for it to count as seen, in pixels. */
const GLIMPSE = 90;

/** Shows one page of the open lab. An update leaves the reader's place, focus, selection and folds alone. */
export class LabPane {
  page = SITUATION;
  private state: LabState | undefined;
  private problem = "";
  private connected = true;
  private held = false;
  /** The page's explanation has been in sight. */
  private seen = false;
  /** What to bring into sight once the learner's own move has been answered. */
  private awaited: string | undefined;
  private readonly dismissed = new Set<string>();
  private readonly diagnosis = new DiagnosisForm();
  private readonly body = find("#lab-body");
  private readonly drawn = new WeakMap<HTMLElement, Node>();
  private readonly parts = new KeyedList<HTMLElement>(
    this.body,
    ({ id }) => `${this.state?.lab?.id} ${this.page} ${id}`,
    (fresh) => fresh.cloneNode() as HTMLElement,
    (element, fresh) => {
      if (this.drawn.get(element)?.isEqualNode(fresh)) return;
      this.drawn.set(element, fresh.cloneNode(true));
      patch(element, ...fresh.childNodes);
    },
  );

  constructor() {
    this.body.addEventListener("scroll", () => !this.seen && this.renderFoot(), { passive: true });
  }

  show(state: LabState): void {
    const before = this.state;
    this.state = state;
    find("#tour").hidden = Boolean(state.lab);
    find("#lab").hidden = !state.lab;
    const told = news(before, state);
    if (told) setText(find("#lab-news"), told.replaceAll("`", ""));
    const [bookmark, marked] = (recall("lab-page") ?? "").split("@");
    const page = !before && bookmark === this.bookmark ? Number(marked) : pageAfter(before, state, this.page);
    if (page !== this.page || before?.lab?.id !== state.lab?.id) this.turnTo(page);
    else this.render();
  }

  turnTo(page: number): void {
    if (!this.state) return;
    const focused = find("#lab").contains(document.activeElement);
    this.page = Math.min(Math.max(page || 0, SITUATION), lastPage(this.state));
    this.problem = "";
    this.seen = false;
    this.awaited = undefined;
    this.body.scrollTop = 0;
    this.render();
    if (focused) this.body.querySelector("h3")?.focus({ preventScroll: true });
  }

  setChoosing(choosing: boolean): void {
    this.diagnosis.setChoosing(choosing);
  }

  setConnected(connected: boolean): void {
    this.connected = connected;
    this.render();
  }

  setHeld(held: boolean): void {
    this.held = held;
    this.render();
  }

  setProblem(problem: string): void {
    this.problem = problem;
    if (problem) this.awaited = undefined;
    this.render();
  }

  dismiss(notice: string): void {
    this.dismissed.add(notice);
    this.body.focus({ preventScroll: true });
    this.render();
  }

  /** Scrolls to the first match of a selector, now or when there is one. */
  bringIntoSight(selector: string): void {
    this.awaited = selector;
    this.render();
  }

  private get bookmark(): string {
    return `${this.state?.lab?.id} ${this.state?.steps?.length}`;
  }

  private render(): void {
    const { state, page, body } = this;
    if (!state) return;
    remember("lab-page", `${this.bookmark}@${page}`);
    const { lab } = state;
    if (!lab) {
      this.parts.render([]);
      return;
    }
    const focused = body.contains(document.activeElement);
    const title = find("#lab-title");
    patch(title, ...sentence(lab.title));
    title.title = title.textContent;
    setText(find("#lab-place-count"), state.steps?.[page] ? `${page + 1} of ${lab.steps}` : "");
    find<HTMLProgressElement>("#lab-progress").value = (state.steps ?? []).filter((s) => s.passed).length / lab.steps;
    Object.assign(find("#lab").dataset, { lab: lab.id, phase: state.phase, page });
    this.parts.render(pageParts(state, page));
    const notices = (state.notices ?? []).filter((notice) => !this.dismissed.has(notice) && page <= 0);
    patch(find("#lab-notices"), ...notices.map(noticeRow));
    this.renderFoot();

    const sought = this.awaited && body.querySelector<HTMLElement>(this.awaited);
    if (sought) {
      this.awaited = undefined;
      this.scrollTo(sought);
    }
    if (focused && !body.contains(document.activeElement)) body.focus({ preventScroll: true });
  }

  /** Moves as little as shows all of it, or else its start. */
  private scrollTo(element: HTMLElement): void {
    const [box, frame] = [element.getBoundingClientRect(), this.body.getBoundingClientRect()];
    const margin = 12;
    this.body.scrollTop += Math.min(Math.max(box.bottom + margin - frame.bottom, 0), box.top - margin - frame.top);
    if (element.matches(".help-given"))
      setText(find("#lab-news"), [...element.children].map((part) => part.textContent).join(". "));
  }

  private renderFoot(): void {
    const { state, page, body } = this;
    if (!state?.lab) return;
    const step = state.steps?.[page];
    const outcome = body.querySelector("#lab-outcome");
    if (outcome) {
      const { top, bottom } = outcome.getBoundingClientRect();
      this.seen ||= Math.min(top + GLIMPSE, bottom - 1) <= body.getBoundingClientRect().bottom;
    }
    const unread = outcome !== null && !this.seen;
    const foot = [find("#lab-standing"), find("#lab-diagnosis"), find("#lab-help")];
    const focused = foot.some((element) => element.contains(document.activeElement));
    patch(
      find("#lab-standing"),
      ...standingRows(state, page, unread),
      this.held && note("paused", "Your instructor is collecting predictions. Next opens once they are shown."),
      !this.connected && note("retry", "Not connected, so this may be out of date."),
    );
    setText(find("#lab-problem"), this.problem);
    find("#lab-problem").hidden = !this.problem;

    const working = !isViewer && !this.held && state.phase === "active" && page === reached(state);
    this.diagnosis.offer(working && !step?.passed ? (step?.places ?? []) : []);
    const help = find("#lab-help");
    help.hidden = !working || !step?.moreHelp || Boolean(step.passed);
    setText(help, step?.moreHelp === "solution" ? "Solution" : step?.hints?.length ? "Another hint" : "Hint");
    find("#lab-back").ariaDisabled = String(page === SITUATION);
    const next = find("#lab-next");
    const ahead = page < lastPage(state) || (working && Boolean(step?.passed));
    const closing = page > reached(state);
    next.ariaDisabled = String(!ahead && (!closing || isViewer));
    next.classList.toggle("primary", (ahead && !unread) || closing);
    if (closing) setText(next, state.next ? "Next lab" : "All labs");
    else setText(next, page === SITUATION && reached(state) <= 0 ? "Begin" : "Next");
    const { activeElement } = document;
    if (focused && !(activeElement?.closest("#lab") && activeElement.checkVisibility()))
      body.focus({ preventScroll: true });
  }
}

function noticeRow(text: string): HTMLElement {
  const dismiss = action("dismiss", text, "button quiet", "OK");
  return toned("busy", el("div", "note lab-notice", el("span", "", ...sentence(text)), dismiss));
}
