import { routed, socket } from "./api";
import { RetryDelay, retries } from "./retry";
import { isViewer } from "./setting";

/** It ends as "gone" when the seat that is looked at has been removed, or is no longer on show. */
export type Connection = "connecting" | "open" | "lost" | "signed-out" | "gone";

/** Follows a socket of the server for the life of the page, through any number of lost connections. */
export function follow<T>(
  path: string,
  onMessage: (message: T, bytes: number) => void,
  onConnection: (state: Connection) => void,
  probePath = "/api/status",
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
    if (retries.areOver) return;
    const response = await fetch(routed(probePath)).catch(() => undefined);
    if (response?.status === 401) retry("signed-out");
    else if (response && isViewer && [403, 404].includes(response.status)) onConnection("gone");
    else if (!response?.ok) retry("lost");
    else connect();
  }

  connect();
}
