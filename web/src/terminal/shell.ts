import type { Terminal } from "@xterm/xterm";
import { socket } from "../api";
import { MaxTerminalFrame, type Resize } from "../wire";

const FIRST_RETRY_MS = 400;
const LAST_RETRY_MS = 8000;
/** A shell that ends sooner than this is failing to start, and is retried less and less often. */
const SETTLED_MS = 3000;
/** Output that waits to be drawn is dropped beyond this many bytes, as from a runaway loop. */
const MAX_UNDRAWN = 8 << 20;
/** Undoes what a full-screen program may have left on: its screen, mouse reports and other modes. */
const RESET_MODES = "\x1b[?1047l\x1b[?1000l\x1b[?1006l\x1b[!p";

/** Keeps a shell behind a terminal whenever the sandbox can run one. */
export class Shell {
  private ws: WebSocket | undefined;
  private available = false;
  private delay = FIRST_RETRY_MS;
  private retry: number | undefined;
  private undrawn = 0;

  constructor(
    private readonly terminal: Terminal,
    private readonly showState: (text: string) => void,
  ) {
    const encoder = new TextEncoder();
    terminal.onData((text) => this.send(encoder.encode(text)));
    terminal.onBinary((text) => this.send(Uint8Array.from(text, (char) => char.charCodeAt(0))));
    terminal.onResize(() => this.sendSize());
  }

  setAvailable(available: boolean): void {
    this.available = available;
    if (this.retry === undefined) this.connect();
  }

  private connect(): void {
    this.retry = undefined;
    if (this.ws) return;
    this.showState(this.available ? "Starting a shell…" : "Waiting for the cluster…");
    if (!this.available) return;

    const ws = socket(`/api/terminal?cols=${this.terminal.cols}&rows=${this.terminal.rows}`);
    let opened: number | undefined;
    this.ws = ws;
    ws.binaryType = "arraybuffer";
    ws.onopen = () => {
      opened = performance.now();
      this.showState("bash, with kubectl aimed at this cluster");
      this.sendSize();
    };
    ws.onmessage = ({ data }) => data instanceof ArrayBuffer && this.draw(new Uint8Array(data));
    ws.onclose = () => {
      this.ws = undefined;
      this.showState("Starting a new shell…");
      if (opened !== undefined) this.terminal.write(`${RESET_MODES}\r\n\x1b[2m[The shell ended.]\x1b[0m\r\n`);
      const settled = opened !== undefined && performance.now() - opened > SETTLED_MS;
      this.delay = settled ? FIRST_RETRY_MS : Math.min(this.delay * 2, LAST_RETRY_MS);
      this.retry = setTimeout(() => this.connect(), this.delay);
    };
  }

  private draw(bytes: Uint8Array): void {
    if (this.undrawn > MAX_UNDRAWN) return;
    this.undrawn += bytes.length;
    this.terminal.write(bytes, () => {
      this.undrawn -= bytes.length;
    });
  }

  private send(bytes: Uint8Array<ArrayBuffer>): void {
    if (this.ws?.readyState !== WebSocket.OPEN) return;
    for (let at = 0; at < bytes.length; at += MaxTerminalFrame) this.ws.send(bytes.subarray(at, at + MaxTerminalFrame));
  }

  private sendSize(): void {
    const size: Resize = { cols: this.terminal.cols, rows: this.terminal.rows };
    if (this.ws?.readyState === WebSocket.OPEN) this.ws.send(JSON.stringify(size));
  }
}
