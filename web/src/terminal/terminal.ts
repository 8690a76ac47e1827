import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { find, setText } from "../dom";
import { admitTerminalStyles } from "./csp";
import { Shell } from "./shell";

/** Keys that are left to the browser: moving the focus out, paste, and copy when text is selected. */
function isForBrowser(event: KeyboardEvent, terminal: Terminal): boolean {
  if (event.key === "Tab") return event.shiftKey;
  if (!event.ctrlKey || event.altKey) return false;
  const key = event.key.toLowerCase();
  return key === "v" || (key === "c" && terminal.hasSelection());
}

export async function openTerminal(): Promise<Shell> {
  const host = find("#terminal");
  const style = getComputedStyle(host);
  const token = (name: string) => style.getPropertyValue(name).trim();
  const fontSize = () => Math.round(Number.parseFloat(style.fontSize));
  // The terminal measures its cells once, so the font must be there first. A fallback font will do.
  await document.fonts.load(`1em ${style.fontFamily}`).catch(() => []);

  const terminal = new Terminal({
    fontFamily: style.fontFamily,
    fontSize: fontSize(),
    scrollback: 5000,
    minimumContrastRatio: 4.5,
    theme: {
      background: token("--console"),
      foreground: token("--console-text"),
      cursor: token("--console-text"),
      selectionBackground: token("--console-selection"),
    },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.attachCustomKeyEventHandler((event) => !isForBrowser(event, terminal));
  admitTerminalStyles();
  terminal.open(host);
  fit.fit();
  new ResizeObserver(() => {
    terminal.options.fontSize = fontSize();
    fit.fit();
  }).observe(host);
  return new Shell(terminal, (text) => setText(find("#terminal-state"), text));
}
