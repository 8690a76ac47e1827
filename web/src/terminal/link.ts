import { socket } from "../api";
import { RetryDelay, retries } from "../retry";
import type { Dock } from "../wire";

export type Listener = {
  /** The query of the socket, asked for anew at each attempt. */
  query(): Record<string, string>;
  opened?(): void;
  received(data: string | ArrayBuffer): void;
  lost?(): void;
};

/** A socket to the terminal's route that connects again until it is closed. */
export class Link {
  private ws: WebSocket | undefined;
  private readonly delay = new RetryDelay();
  private retry: number | undefined;

  constructor(private readonly listener: Listener) {
    this.connect();
  }

  get isOpen(): boolean {
    return this.ws?.readyState === WebSocket.OPEN;
  }

  send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.isOpen) this.ws?.send(data);
  }

  /** Cuts short the wait for the next attempt. */
  hurry(): void {
    if (this.retry !== undefined) this.connect();
  }

  close(): void {
    clearTimeout(this.retry);
    this.retry = undefined;
    const { ws } = this;
    this.ws = undefined;
    if (!ws) return;
    ws.onmessage = ws.onclose = null;
    // Closing in mid-handshake is logged as an error.
    if (ws.readyState === WebSocket.CONNECTING) ws.onopen = () => ws.close();
    else ws.close();
  }

  private wait(): void {
    const attempt = () => (retries.arePaused || retries.areOver ? this.wait() : this.connect());
    this.retry = setTimeout(attempt, this.delay.next());
  }

  private connect(): void {
    this.close();
    const ws = socket(`/api/terminal?${new URLSearchParams(this.listener.query())}`);
    this.ws = ws;
    ws.binaryType = "arraybuffer";
    ws.onopen = () => this.listener.opened?.();
    ws.onmessage = ({ data }) => {
      this.delay.reset();
      this.listener.received(data);
    };
    ws.onclose = () => {
      this.wait();
      this.listener.lost?.();
    };
  }
}

/** Follows the sandbox's terminals and, if one is named, a file. The dock is undefined while the link is down. */
export function followDock(file: string, changed: (dock: Dock | undefined) => void): Link {
  return new Link({
    query: () => ({ watch: file }),
    received: (data) => changed(JSON.parse(String(data))),
    lost: () => changed(undefined),
  });
}
