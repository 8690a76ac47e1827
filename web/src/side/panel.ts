import type { WorkerTask } from "../api";
import { type Child, control, el, patch } from "../dom";
import { reason } from "../format";
import type { Tape } from "../model/tape";
import type { Part } from "../page";
import type { Playback } from "../playback/playback";
import type { Machine, Queues, Status, Steps } from "../wire";

/** What panels read. The last three are as they are now, and undefined while the page is not connected. */
export type World = {
  tape: Tape;
  playback: Playback;
  faultPanel(target: string): Part & { element: HTMLElement };
  askAboutWorker(task: WorkerTask, machine: Machine): void;
  status?: Status;
  steps?: Steps;
  queues?: Queues;
};

/** What the inspector shows. It is drawn whenever the world changes, and polled once a second. */
export abstract class Panel {
  readonly element = el("div", "panel");
  protected readonly body = this.element.appendChild(el("div", "sections"));
  /** The tab that is open, if it has tabs. */
  protected tab = "Overview";
  private readonly answers = new Map<string, { query: string; value?: unknown; error?: string; busy?: boolean }>();
  private reachable = true;
  private asked = new Map<string, () => void>();

  constructor(
    protected readonly world: World,
    readonly title: string,
  ) {
    this.element.addEventListener("click", ({ target }) => {
      const data = (target as Element).closest<HTMLElement>("[data-tab], [data-do]")?.dataset;
      if (!data) return;
      this.tab = data.tab ?? this.tab;
      this.act(data);
      this.draw();
    });
  }

  draw(): void {
    // A log that is scrolled to its end stays there.
    const before = this.body.querySelector(".log");
    const atEnd = !before || before.scrollHeight - before.scrollTop - before.clientHeight < 20;
    this.asked = new Map();
    const reachable = this.world.status?.components !== undefined;
    if (reachable && !this.reachable) this.askAgain();
    this.reachable = reachable;
    patch(this.body, ...this.render());
    const log = this.body.querySelector(".log");
    if (log && atEnd) log.scrollTop = log.scrollHeight;
  }

  poll(): void {
    for (const again of this.asked.values()) again();
  }

  protected abstract render(): Child[];

  /** Handles a click on an element with data-do. */
  protected act(_data: DOMStringMap): void {}

  /**
   * The latest answer to a call, which is made now if query is new. It is repeated at each poll unless
   * the answer is final or has failed. An old answer stands until the new one comes.
   */
  protected ask<T>(name: string, query: string, call: () => Promise<T>, final = false): { value?: T; error?: string } {
    const answer = this.answers.get(name) ?? { query: "" };
    this.answers.set(name, answer);
    const fetch = async () => {
      if (answer.busy || !this.reachable) return;
      Object.assign(answer, { query, busy: true });
      const result = await call().then(
        (value) => ({ value, error: undefined }),
        (error) => ({ value: undefined, error: reason(error) }),
      );
      Object.assign(answer, result, { busy: false });
      this.draw();
    };
    if (answer.query !== query) void fetch();
    if (!final && !answer.error) this.asked.set(name, fetch);
    return answer as { value?: T; error?: string };
  }

  /** Has every call made again, also those that failed. */
  protected askAgain(): void {
    for (const answer of this.answers.values()) answer.query = "";
  }

  protected tabs(...names: (string | false | undefined)[]): HTMLElement {
    const tabs = names.flatMap((name) => (name ? [control({ tab: name }, "tab", name)] : []));
    for (const tab of tabs) tab.ariaPressed = String(tab.dataset.tab === this.tab);
    return el("div", "panel-tabs", ...tabs);
  }
}
