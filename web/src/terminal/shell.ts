import type { Terminal } from "@xterm/xterm";
import { type Drawn, MaxTerminalFrame, type Resize, type TerminalNote } from "../wire";
import { Link } from "./link";

/** Undoes what a program may have left on: half a sequence, its screen, mouse reports and other modes. */
const RESET_MODES = "\x18\x1b[?1047l\x1b[?1000l\x1b[?1006l\x1b[!p";
/** What follows the escape when a terminal answers a query or reports its focus. */
const REPLY = /^(\[[?>]?[\d;]*(\$y|[cnRtIO])$|[\]P].)/;
/** Drawn output is reported in steps of this many bytes, well within what the sandbox sends ahead. */
const REPORT_EVERY = 32 << 10;
/** The private mode that bash turns on for as long as it waits at its prompt, from version 5.1. */
const BRACKETED_PASTE = 2004;

/** Joins a terminal to a shell of the sandbox, and takes up where it was after a lost connection. */
export class Shell {
  private link: Link | undefined;
  private size: Resize | undefined;
  /** How much of the shell's output has arrived. */
  private offset = 0;
  /** What this socket has drawn and not yet reported. */
  private tally = { drawn: 0 };
  /** Whether the output being drawn is live and this page is the one to answer it. */
  private answering = false;
  /** Input that is kept until the link is up. Keys pressed during an outage are not: they would surprise. */
  private waiting: Uint8Array<ArrayBuffer>[] | undefined = [];
  /** Whether the shell waits at its prompt. It stays undefined for one that never says. */
  private prompting: boolean | undefined;
  private clicked: { command: string; enter: boolean }[] = [];
  connected = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly changed: () => void,
  ) {
    const encoder = new TextEncoder();
    terminal.onData((text) => {
      if (this.answering || text[0] !== "\x1b" || !REPLY.test(text.slice(1))) this.send(encoder.encode(text));
    });
    terminal.onBinary((text) => this.send(Uint8Array.from(text, (char) => char.charCodeAt(0))));
    for (const final of ["h", "l"]) {
      terminal.parser.registerCsiHandler({ prefix: "?", final }, (modes) => {
        if (modes.includes(BRACKETED_PASTE)) this.prompting = final === "h";
        return false;
      });
    }
    terminal.onWriteParsed(() => this.typeClicked());
  }

  attach(id: string): void {
    this.offset = 0;
    this.prompting = undefined;
    this.link = new Link({
      query: () => ({ id, from: String(this.offset) }),
      opened: () => {
        this.tally = { drawn: 0 };
        this.claim(this.size);
      },
      received: (data) => (typeof data === "string" ? this.note(JSON.parse(data)) : this.draw(new Uint8Array(data))),
      lost: () => this.setConnected(false),
    });
  }

  /** Lets go of a shell that has ended. The terminal keeps its text, and can be attached again. */
  detach(): void {
    this.link?.close();
    this.link = undefined;
    this.connected = false;
    this.waiting ??= [];
    if (this.busy) this.clicked = [];
    this.remark("The shell ended.");
  }

  hurry(): void {
    this.link?.hurry();
  }

  /** Asks for a size, which makes this page the one that the shell follows. */
  claim(size: Resize | undefined): void {
    this.size = size;
    if (size) this.link?.send(JSON.stringify(size));
  }

  get fullScreen(): boolean {
    return this.terminal.buffer.active.type === "alternate";
  }

  /** Whether it is known to wait for a command. */
  get idle(): boolean {
    return this.prompting === true && this.clicked.length === 0;
  }

  /** Whether it is known to run one. */
  get busy(): boolean {
    return this.prompting === false;
  }

  /** Whether a clicked command waits for one that runs. */
  get holding(): boolean {
    return this.busy && this.clicked.length > 0;
  }

  /** Pastes a command once the shell is at its prompt, so that no running program takes it for input. */
  run(command: string, enter: boolean): void {
    const text = command.replace(/\n+$/, "");
    if (this.clicked.at(-1)?.command === text) this.clicked.pop();
    this.clicked.push({ command: text, enter });
    this.typeClicked();
  }

  private typeClicked(): void {
    const { terminal } = this;
    const next = this.connected && (this.prompting ?? this.offset > 0) && this.clicked.shift();
    if (!next) return;
    // Ctrl+E and Ctrl+U: what is half typed must not become part of the command. Ctrl+Y brings it back.
    terminal.input("\x05\x15");
    if (terminal.modes.bracketedPasteMode) terminal.paste(next.command);
    // Ctrl+V makes an older bash take a line break or a tab as text.
    else terminal.input(next.command.replace(/[\n\t]/g, "\x16$&"));
    if (next.enter) {
      terminal.input("\r");
      this.prompting &&= false;
    }
    this.changed();
    this.typeClicked();
  }

  private setConnected(connected: boolean): void {
    if (connected === this.connected) return;
    this.connected = connected;
    const waiting = this.waiting ?? [];
    this.waiting = undefined;
    for (const bytes of waiting) this.send(bytes);
    this.changed();
  }

  private note({ offset, size, answer = false, skipped, modes = "" }: TerminalNote): void {
    this.offset = offset;
    // What came before must first be drawn as it was meant.
    this.terminal.write("", () => {
      this.answering = answer;
      if (skipped) this.prompting = undefined;
      this.terminal.resize(size.cols, size.rows);
    });
    if (skipped) this.remark("Earlier output is left out.", modes);
    this.setConnected(true);
  }

  private remark(text: string, modes = ""): void {
    this.terminal.write(`${RESET_MODES}\r\n\x1b[3m[${text}]\x1b[0m\r\n${modes}`);
  }

  private draw(bytes: Uint8Array): void {
    const { tally } = this;
    this.offset += bytes.length;
    this.terminal.write(bytes, () => {
      tally.drawn += bytes.length;
      if (tally.drawn < REPORT_EVERY || tally !== this.tally) return;
      this.link?.send(JSON.stringify(tally satisfies Drawn));
      tally.drawn = 0;
    });
  }

  private send(bytes: Uint8Array<ArrayBuffer>): void {
    if (this.waiting) this.waiting.push(bytes);
    else
      for (let at = 0; at < bytes.length; at += MaxTerminalFrame)
        this.link?.send(bytes.subarray(at, at + MaxTerminalFrame));
  }
}
