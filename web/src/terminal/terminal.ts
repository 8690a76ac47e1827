import { command } from "../api";
import { button, el, find, KeyedList, setText } from "../dom";
import { reason } from "../format";
import { recall, remember } from "../layout/settings";
import { isViewer } from "../setting";
import { onAppearance } from "../theme";
import { type Dock, MaxTerminals, type NewTerminal, type Terminal } from "../wire";
import { admitTerminalStyles } from "./csp";
import { followDock, type Link } from "./link";
import { Screen } from "./screen";

/** A shell that ends sooner than this is failing to start, and its successor waits that long. */
const SETTLED_MS = 3000;
/** A drag resizes the shell once it has rested for this long. */
const RESIZE_MS = 60;

/** A command from elsewhere on the page. One to watch runs until it is stopped. */
type Clicked = { command: string; enter: boolean; watch?: boolean };

/** The terminal pane: a tab for each shell of the sandbox, and always at least one. */
class Terminals {
  private readonly host = find("#terminal");
  private readonly newButton = find<HTMLButtonElement>("#terminal-new");
  private readonly closeButton = find<HTMLButtonElement>("#terminal-close");
  private readonly readerButton = find("#terminal-reader");
  private readonly link: Link;
  private readonly list = new KeyedList<Terminal>(
    find("#terminal-tabs"),
    ({ id }) => id,
    (tab) => this.createTab(tab),
    (element, { id, number }) => {
      const word = this.watches.has(id) ? "Watch" : "Terminal";
      setText(find(".word", element), `${word} `);
      element.ariaLabel = `${word} ${number}`;
      element.title = this.watches.get(id) ?? "";
      element.ariaSelected = String(id === this.currentID);
      element.tabIndex = id === this.currentID ? 0 : -1;
    },
  );
  /** A shell gets its screen when its tab is first shown. */
  private readonly screens = new Map<string, Screen>();
  /** The screen in view. With no currentID it waits for a shell. */
  private current: Screen;
  private currentID: string | undefined;
  private tabs: Terminal[] = [];
  /** The shells that ran before the latest news. */
  private known = new Set<string>();
  /** A new shell, to be shown once the sandbox lists it. */
  private wanted = recall("terminal");
  /** The shells that were opened for a command to watch, each with that command. */
  private readonly watches = new Map<string, string>(JSON.parse(recall("watches") ?? "[]"));
  /** The latest other shell in view, which has the variables that earlier commands set. */
  private workID: string | undefined;
  private clicks = Promise.resolve();
  /** Called when the sandbox has listed the wanted shell, or cannot. */
  private arrived: (() => void) | undefined;
  private online = false;
  private problem = "";
  private lastStart = -SETTLED_MS;
  private starting: number | undefined;

  constructor() {
    this.readerButton.ariaPressed = String(recall("screen-reader") === "on");
    this.current = this.createScreen();
    this.link = followDock("", (dock) => this.follow(dock));
    this.newButton.addEventListener("click", () => void this.open(false));
    this.closeButton.addEventListener("click", () => void this.ask("close", { id: this.currentID }));
    this.readerButton.addEventListener("click", () => this.toggleReader());
    find("#terminal-tabs").addEventListener("keydown", (event) => this.arrow(event));

    let resting: number | undefined;
    const refit = () => {
      clearTimeout(resting);
      resting = setTimeout(() => this.current.fit(), RESIZE_MS);
    };
    new ResizeObserver(refit).observe(this.host);
    onAppearance(refit);
    window.addEventListener("playground:run", (event) => {
      const { detail } = event as CustomEvent<Clicked>;
      this.clicks = this.clicks.then(() => this.run(detail));
    });
    this.render();
  }

  /** A shell needs only the supervisor, so the cluster's state is no more than a hint to try again. */
  setAvailable(available: boolean): void {
    if (!available) return;
    this.link.hurry();
    this.current.shell.hurry();
  }

  private async run({ command, enter, watch }: Clicked): Promise<void> {
    this.problem = "";
    if (await (watch ? this.selectForWatch(command) : this.selectForWork())) {
      const { shell } = this.current;
      // A full-screen program would take the command for keys.
      if (shell.fullScreen) this.problem = "Quit this program first, or open another terminal";
      else shell.run(command, enter);
    }
    this.render();
    this.current.focus();
  }

  /** Leaves a watch for the shell that commands go to, and reports whether there is one. */
  private async selectForWork(): Promise<boolean> {
    if (!this.watches.has(this.currentID ?? "")) return true;
    const tab = this.listed(this.workID) ?? this.tabs.find(({ id }) => !this.watches.has(id));
    if (tab) this.select(tab.id);
    return Boolean(tab) || this.openAndSelect();
  }

  /** Shows a shell for a watch, and reports whether the command has yet to be started in it. */
  private async selectForWatch(command: string): Promise<boolean> {
    const own = this.tabs.filter(({ id }) => this.watches.has(id));
    const idle = ({ id }: Terminal) => this.screens.get(id)?.shell.idle;
    const running = own.find(({ id }) => this.watches.get(id) === command && this.screens.get(id)?.shell.busy);
    const tab = running ?? own.find(idle);
    const { workID } = this;
    if (tab) this.select(tab.id);
    else if (!(await this.openAndSelect())) return false;
    this.workID = workID;
    this.watches.set(this.currentID ?? "", command);
    remember("watches", JSON.stringify([...this.watches].filter(([id]) => this.listed(id))));
    return !running;
  }

  private async openAndSelect(): Promise<boolean> {
    const id = await this.open(false);
    if (id && id !== this.currentID && this.online)
      await new Promise<void>((arrived) => Object.assign(this, { arrived }));
    return id !== undefined && id === this.currentID;
  }

  private follow(dock: Dock | undefined): void {
    this.online = dock !== undefined;
    clearTimeout(this.starting);
    if (dock) {
      this.problem = "";
      this.tabs = dock.terminals ?? [];
      this.dropEnded();
      const next = this.listed(this.wanted) ?? this.listed(this.currentID) ?? this.tabs.at(-1);
      if (next) this.select(next.id);
      else if (!isViewer)
        this.starting = setTimeout(() => void this.open(true), this.lastStart + SETTLED_MS - performance.now());
      this.known = new Set(this.tabs.map(({ id }) => id));
    }
    this.arrived?.();
    this.render();
  }

  private listed(id: string | undefined): Terminal | undefined {
    return this.tabs.find((tab) => tab.id === id);
  }

  private dropEnded(): void {
    for (const [id, screen] of this.screens) {
      if (this.listed(id)) continue;
      this.screens.delete(id);
      screen.shell.detach();
      if (screen === this.current) this.currentID = undefined;
      else screen.dispose();
    }
  }

  private select(id: string): void {
    if (id === this.wanted) this.wanted = undefined;
    if (id === this.currentID) return;
    const before = this.current;
    const focused = this.host.contains(document.activeElement);
    // The screen of a shell that ended goes on with the one that replaces it.
    const free = this.currentID === undefined;
    let screen = this.screens.get(id);
    if (!screen) {
      screen = free && !this.known.has(id) ? before : this.createScreen();
      screen.shell.attach(id);
      this.screens.set(id, screen);
    }
    if (screen !== before) free ? before.dispose() : before.setVisible(false);
    this.current = screen;
    this.currentID = id;
    if (!this.watches.has(id)) this.workID = id;
    screen.setVisible(true);
    if (focused) screen.focus();
    remember("terminal", id);
    this.render();
  }

  private createScreen(): Screen {
    const screen = new Screen(this.host, () => this.render());
    screen.setScreenReader(this.readerButton.ariaPressed === "true");
    return screen;
  }

  private createTab({ id, number }: Terminal): HTMLElement {
    const choose = () => {
      this.select(id);
      this.current.focus();
    };
    const tab = button("", choose, el("span", "word"), String(number));
    tab.role = "tab";
    tab.setAttribute("aria-controls", "terminal");
    return tab;
  }

  private arrow(event: KeyboardEvent): void {
    const at = this.tabs.findIndex(({ id }) => id === this.currentID);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % this.tabs.length, Home: 0, End: -1 }[event.key];
    const tab = to === undefined ? undefined : this.tabs.at(to);
    if (!tab) return;
    event.preventDefault();
    this.select(tab.id);
    find("#terminal-tabs [aria-selected=true]").focus();
  }

  private async open(first: boolean): Promise<string | undefined> {
    if (first) this.lastStart = performance.now();
    else this.current.focus();
    const request: NewTerminal = { size: this.current.fit() ?? { cols: 80, rows: 24 }, first };
    const id = (await this.ask<NewTerminal>("open", request))?.id;
    this.wanted = id;
    if (id && this.listed(id)) this.select(id);
    return id;
  }

  private async ask<T>(task: "open" | "close", request: object): Promise<T | undefined> {
    try {
      return await command<T>(`/api/terminals/${task}`, request);
    } catch (error) {
      this.problem = reason(error);
      this.render();
      return undefined;
    }
  }

  private toggleReader(): void {
    const on = this.readerButton.ariaPressed !== "true";
    this.readerButton.ariaPressed = String(on);
    remember("screen-reader", on ? "on" : "");
    for (const screen of [this.current, ...this.screens.values()]) screen.setScreenReader(on);
  }

  private render(): void {
    const full = this.tabs.length >= MaxTerminals;
    this.list.render(this.tabs);
    this.newButton.disabled = !this.online || full;
    this.closeButton.disabled = !this.online || this.currentID === undefined;
    let state = full ? `${MaxTerminals} is the limit` : "";
    if (this.current.shell.holding) state = "Yours runs next. Ctrl+C stops this one.";
    if (isViewer) state = "Read-only";
    const missing = isViewer ? "No terminal is open" : "Starting a shell…";
    if (!this.current.shell.connected) state = this.online && this.currentID === undefined ? missing : "Connecting…";
    setText(find("#terminal-state"), this.problem || state);
  }
}

export async function openTerminal(): Promise<Terminals> {
  // A terminal measures its cells once, so the font must be there first. A fallback font will do.
  await document.fonts.load(`1em ${getComputedStyle(find("#terminal")).fontFamily}`).catch(() => []);
  admitTerminalStyles();
  return new Terminals();
}
