import { el, setText, toned } from "./dom";
import { reason } from "./format";
import type { Status } from "./wire";

/** Asks a question again and again, while it is on show and there is a sandbox to answer. */
export class Poller<T> {
  /** Says why what is shown is not up to date, and is otherwise hidden. */
  readonly problem = toned("idle", el("p", "note view-problem"));
  private visible = false;
  private reachable = false;
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** Only the answer to the latest question is shown. */
  private asked = 0;

  constructor(
    private readonly pauseMs: number,
    private readonly ask: () => Promise<T>,
    private readonly show: (answer: T) => void,
  ) {
    Object.assign(this.problem, { role: "alert", hidden: true });
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  setVisible(visible: boolean): void {
    if (visible === this.visible) return;
    this.visible = visible;
    this.refresh();
  }

  showStatus(status: Status | undefined): void {
    const reachable = status?.components !== undefined;
    if (reachable === this.reachable) return;
    this.reachable = reachable;
    this.refresh();
  }

  /** Asks now, as when the question has changed. */
  refresh(): void {
    clearTimeout(this.timer);
    const turn = ++this.asked;
    if (!this.visible || document.hidden) this.fail(undefined);
    else if (this.reachable) void this.round(turn);
    else this.fail("Waiting for the playground. Nothing here is up to date.");
  }

  private fail(problem: string | undefined): void {
    this.problem.hidden = !problem;
    setText(this.problem, problem ?? "");
  }

  private async round(turn: number): Promise<void> {
    const outcome = await this.ask().then(
      (answer) => ({ answer }),
      (error: unknown) => reason(error),
    );
    if (turn !== this.asked) return;
    this.timer = setTimeout(() => this.refresh(), this.pauseMs);
    this.fail(typeof outcome === "string" ? outcome : undefined);
    if (typeof outcome !== "string") this.show(outcome.answer);
  }
}
