import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { el } from "../dom";
import { isViewer } from "../setting";
import type { Resize } from "../wire";
import { Shell } from "./shell";

/** Keys that are left to the browser: moving the focus out, paste, and copy when text is selected. */
function isForBrowser(event: KeyboardEvent, terminal: Terminal): boolean {
  if (event.key === "Tab") return event.shiftKey;
  if (!event.ctrlKey || event.altKey) return false;
  const key = event.key.toLowerCase();
  return key === "v" || (key === "c" && terminal.hasSelection());
}

/** What one tab shows. It is drawn at the shell's size, which another page may have set. */
export class Screen {
  readonly shell: Shell;
  private readonly element = el("div", "screen");
  private readonly terminal: Terminal;
  private readonly fitter = new FitAddon();

  constructor(host: HTMLElement, changed: () => void) {
    const style = getComputedStyle(host);
    const token = (name: string) => style.getPropertyValue(name).trim();
    const terminal = new Terminal({
      fontFamily: style.fontFamily,
      scrollback: 5000,
      disableStdin: isViewer,
      minimumContrastRatio: 4.5,
      theme: {
        background: token("--console"),
        foreground: token("--console-text"),
        cursor: token("--console-text"),
        selectionBackground: token("--console-selection"),
      },
    });
    this.terminal = terminal;
    this.shell = new Shell(terminal, changed);
    terminal.loadAddon(this.fitter);
    terminal.attachCustomKeyEventHandler((event) => !isForBrowser(event, terminal));
    host.append(this.element);
    terminal.open(this.element);
    terminal.textarea?.setAttribute(
      "aria-label",
      `Terminal${isViewer ? ", read-only" : " input"}. Shift+Tab leaves it, for the button that turns on screen reader mode.`,
    );
    terminal.textarea?.addEventListener("focus", () => this.fit());
    if (isViewer) terminal.onRender(() => this.showCursor());
  }

  /** A viewer cannot size the shell, which may so have more rows than fit. */
  private showCursor(): void {
    const { element, terminal } = this;
    const bottom = (element.scrollHeight * (terminal.buffer.active.cursorY + 1)) / terminal.rows;
    element.scrollTop = bottom - element.clientHeight;
  }

  setVisible(visible: boolean): void {
    this.element.hidden = !visible;
    this.fit();
  }

  setScreenReader(on: boolean): void {
    this.terminal.options.screenReaderMode = on;
  }

  /** Asks the shell for the size that fills the pane, and returns it. A hidden screen has none. */
  fit(): Resize | undefined {
    this.terminal.options.fontSize = Math.round(Number.parseFloat(getComputedStyle(this.element).fontSize));
    const size = this.element.clientHeight > 0 ? this.fitter.proposeDimensions() : undefined;
    if (!isViewer) this.shell.claim(size);
    return size;
  }

  focus(): void {
    this.terminal.focus();
  }

  dispose(): void {
    this.terminal.dispose();
    this.element.remove();
  }
}
