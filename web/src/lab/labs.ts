import { command } from "../api";
import { find } from "../dom";
import { follow } from "../feed";
import { reason } from "../format";
import { isViewer } from "../setting";
import type { LabMove, LabStart, LabState } from "../wire";
import type { Workbench } from "../workbench";
import { CatalogueDialog } from "./catalogue";
import { Chooser } from "./chooser";
import { Glossary } from "./glossary";
import { Look } from "./look";
import { LabPane } from "./pane";
import { firstFile } from "./prose";
import { lastPage, reached, SITUATION } from "./reading";
import { Starter } from "./starter";

type Act = (target: string, link: HTMLElement) => unknown;

const OFFER = "#lab=";
/** The acts that change nothing, and so are a viewer's too. */
const READING = ["glossary", "term", "back", "return", "next", "read-on", "dismiss", "look", "look-again"];

/** Joins the parts of the labs to the server's state, and does what a click on a data-act asks. */
export class Labs {
  private state: LabState | undefined;
  /** The page whose sights have been pointed out. */
  private pointed = "";
  private readonly pane = new LabPane();
  private readonly catalogue = new CatalogueDialog();
  private readonly glossary = new Glossary();
  private readonly starter = new Starter((request) => this.started(request));
  private readonly chooser: Chooser = new Chooser(
    (place) => this.diagnose(place),
    () => this.pane.setChoosing(this.chooser.on),
  );
  private readonly look: Look;

  private readonly acts: Record<string, Act> = {
    catalogue: () => this.closeDialogs().catalogue.open(),
    refresh: () => this.catalogue.refresh(),
    track: (id) => this.catalogue.showTrack(id),
    glossary: () => this.glossary.open(),
    term: (id, link) => this.glossary.explain(id, link),
    lab: (id) => this.offer(id),
    close: () => this.closeDialogs().workbench.panes.set("lesson", true),
    start: (id) => this.starter.start({ id: id || this.labID }),
    resume: (id) => this.starter.start({ id: id || this.labID, resume: true }),
    confirm: () => this.starter.confirm(),
    leave: () => this.closeDialogs().post("leave", {}),

    back: () => this.turnTo(this.pane.page - 1),
    return: () => this.state && this.turnTo(reached(this.state)),
    next: () => this.next(),
    help: () => this.help(),
    retry: () => this.move("retry"),
    answer: (option) => {
      this.pane.bringIntoSight(`.option[data-tone]:nth-child(${Number(option) + 1})`);
      return this.move("answer", { option: Number(option) });
    },
    "answer-place": () => {
      const list = find<HTMLSelectElement>("#lab-place");
      if (list.value) this.diagnose(list.value);
      else list.focus();
    },
    choose: () => {
      this.workbench.views.show("cluster");
      this.chooser.offer(this.chooser.on ? [] : (this.step?.places ?? []));
    },
    "read-on": () => this.pane.bringIntoSight("#lab-outcome"),
    dismiss: (notice) => this.pane.dismiss(notice),

    look: (target) => this.closeDialogs().look.follow(target),
    "look-again": () => this.look.at(this.step?.look ?? []),
    file: (name) => this.toDock("playground:file", { name }),
    run: (command, link) => this.run({ command, enter: true }, link),
    watch: (command, link) => this.run({ command, enter: true, watch: true }, link),
    paste: (command) => this.run({ command, enter: false }),
  };

  constructor(
    private readonly workbench: Workbench,
    private readonly setPreparing: (preparing: boolean) => void,
  ) {
    this.look = new Look(workbench);
    document.addEventListener("click", ({ target }) => {
      const link = (target as Element).closest<HTMLElement>("[data-act]");
      if (isViewer && !READING.includes(link?.dataset.act ?? "")) return;
      if (link && link.ariaDisabled !== "true") this.acts[link.dataset.act ?? ""]?.(link.dataset.target ?? "", link);
    });
    document.addEventListener("keydown", (event) => {
      const { key, target } = event;
      if ((key !== "Enter" && key !== " ") || !(target instanceof HTMLElement) || !target.matches("span[data-act]"))
        return;
      event.preventDefault();
      target.click();
    });
    addEventListener("hashchange", () => this.followAddress());
    follow<LabState>(
      "/api/lab/watch",
      (state) => this.receive(state),
      (connection) => this.pane.setConnected(connection === "open"),
    );
  }

  setHeld(held: boolean): void {
    this.pane.setHeld(held && !isViewer);
  }

  private get labID(): string {
    return this.state?.lab?.id ?? "";
  }

  private get step() {
    return this.state?.steps?.[this.pane.page];
  }

  private receive(state: LabState): void {
    const { state: before, workbench } = this;
    this.state = state;
    const preparing = state.phase === "preparing";
    document.body.classList.toggle("in-lab", Boolean(state.lab));
    workbench.panes.setInLab(Boolean(state.lab));
    workbench.replay.setPreparing(preparing);
    this.setPreparing(preparing);
    if (state.lab && before && state.lab.id !== before.lab?.id) this.clearDesk();
    if (before && reached(state) !== reached(before)) workbench.replay.outdateRefusals();
    this.pane.show(state);
    this.catalogue.setOpenLab(state.lab?.id);
    find<HTMLButtonElement>("#lab-rebuild").disabled = preparing;

    if (progressOf(state) !== progressOf(before)) void this.catalogue.refresh();
    if (state.edition !== before?.edition) this.glossary.forget();
    if (before?.phase === "preparing" && !preparing) dispatchEvent(new Event("playground:prepared"));
    if (state.phase !== "active" || this.step?.passed) this.chooser.offer([]);
    this.point(before !== undefined);
    if (!before) this.followAddress();
  }

  /** Once for each page, points out its sights and, if it is the page to work on, opens the file that it names. */
  private point(openFile = true): void {
    const { state, step, pane } = this;
    const ready = state?.phase === "active" || state?.phase === "complete";
    const key = ready ? `${this.labID} ${pane.page}` : "";
    if (key === this.pointed) return;
    this.pointed = key;
    this.chooser.offer([]);
    this.look.clear();
    if (!ready) return;
    this.look.at(step?.look ?? []);
    const name = firstFile(pane.page === SITUATION ? state.situation : step?.text);
    if (name && openFile && Math.max(pane.page, 0) === reached(state))
      dispatchEvent(new CustomEvent("playground:file", { detail: { name, quiet: true } }));
  }

  private turnTo(page: number): void {
    this.pane.turnTo(page);
    this.point();
  }

  private next(): void {
    const { state, pane } = this;
    if (!state) return;
    if (pane.page < lastPage(state)) this.turnTo(pane.page + 1);
    else if (state.phase !== "complete") void this.move("next");
    else if (state.next) void this.offer(state.next.id);
    else this.catalogue.open();
  }

  private help(): void {
    const { moreHelp, hints = [] } = this.step ?? {};
    this.pane.bringIntoSight(moreHelp === "solution" ? "#lab-solution" : `#lab-hint-${hints.length}`);
    void this.move("help");
  }

  private diagnose(place: string): void {
    this.workbench.panes.set("lesson", true);
    this.pane.bringIntoSight(`.option[data-place-tried="${CSS.escape(place)}"]`);
    void this.move("answer", { place });
  }

  private async move(name: string, answer: Omit<LabMove, "step"> = {}): Promise<void> {
    await this.post(name, { step: this.pane.page, ...answer } satisfies LabMove);
  }

  private async post(name: string, body: object): Promise<void> {
    const { page } = this.pane;
    this.pane.setProblem("");
    // The second of two quick clicks may be refused, when the first has already turned the page.
    await command(`/api/lab/${name}`, body).catch(
      (error) => page === this.pane.page && this.state?.phase !== "preparing" && this.pane.setProblem(reason(error)),
    );
  }

  private run(detail: object, link?: HTMLElement): void {
    if (this.state?.phase === "preparing") {
      this.pane.setProblem("The cluster is still being set up, so nothing was typed.");
      return;
    }
    this.pane.setProblem("");
    link?.setAttribute("data-icon", "check");
    this.toDock("playground:run", detail);
  }

  private toDock(event: string, detail: object): void {
    this.closeDialogs().workbench.panes.set("dock", true);
    dispatchEvent(new CustomEvent(event, { detail }));
  }

  private started({ resume }: LabStart): void {
    this.closeDialogs().clearDesk();
    if (!resume) this.turnTo(SITUATION);
    find("#lesson").focus();
  }

  /** What was open belonged to the cluster that is being replaced. */
  private clearDesk(): void {
    this.workbench.closeInspector();
    this.workbench.views.show("cluster");
    this.workbench.panes.set("lesson", true);
  }

  private closeDialogs(): this {
    this.glossary.hide();
    for (const dialog of document.querySelectorAll<HTMLDialogElement>("dialog.of-labs")) dialog.close();
    return this;
  }

  private async offer(id: string): Promise<void> {
    await this.catalogue.refresh();
    this.starter.offer(id, this.catalogue.find(id), id === this.labID);
  }

  private followAddress(): void {
    if (isViewer || !location.hash.startsWith(OFFER)) return;
    const id = location.hash.slice(OFFER.length);
    history.replaceState(null, "", location.pathname);
    if (id !== this.labID) void this.offer(id);
  }
}

/** Changes whenever the catalogue may have. */
function progressOf(state: LabState | undefined): string {
  return [state?.edition, state?.phase, state?.lab?.id, state?.steps?.filter(({ passed }) => passed).length].join();
}
