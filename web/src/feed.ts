import { socket } from "./api";
import { RetryDelay } from "./retry";

export type Connection = "connecting" | "open" | "lost" | "signed-out";

/** Follows a socket of the server for the life of the page, through any number of lost connections. */
export function follow<T>(
  path: string,
  onMessage: (message: T, bytes: number) => void,
  onConnection: (state: Connection) => void,
): void {
  const delay = new RetryDelay();

  function connect(): void {
    const ws = socket(path);
    ws.onopen = () => onConnection("open");
    ws.onmessage = (message) => {
      delay.reset();
      onMessage(JSON.parse(message.data), message.data.length);
    };
    ws.onclose = () => retry("lost");
  }

  function retry(state: Connection): void {
    onConnection(state);
    setTimeout(probe, delay.next());
  }

  // A failed WebSocket hides its HTTP status, so a plain request finds out why.
  // Probing goes on when signed out: the new link, opened in any tab, signs this one in too.
  async function probe(): Promise<void> {
    const response = await fetch("/api/status").catch(() => undefined);
    if (!response) retry("lost");
    else if (response.status === 401) retry("signed-out");
    else connect();
  }

  connect();
}
