import type { Terminal } from "@xterm/xterm";
import { type Drawn, MaxTerminalFrame, type Resize, type TerminalNote } from "../wire";
import { Link } from "./link";

/** Undoes what a program may have left on: half a sequence, its screen, mouse reports and other modes. */
const RESET_MODES = "\x18\x1b[?1047l\x1b[?1000l\x1b[?1006l\x1b[!p";
/** What follows the escape when a terminal answers a query or reports its focus. */
const REPLY = /^(\[[?>]?[\d;]*(\$y|[cnRtIO])$|[\]P].)/;
/** Drawn output is reported in steps of this many bytes, well within what the sandbox sends ahead. */
const REPORT_EVERY = 32 << 10;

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
  }

  attach(id: string): void {
    this.offset = 0;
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

  /** Pastes a command, now or as soon as the link is up. */
  run(command: string, enter: boolean): void {
    if (!this.connected) this.waiting ??= [];
    // Ctrl+E and Ctrl+U: what is half typed must not become part of the command. Ctrl+Y brings it back.
    this.terminal.input("\x05\x15");
    this.terminal.paste(command.replace(/\n+$/, ""));
    if (enter) this.terminal.input("\r");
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
