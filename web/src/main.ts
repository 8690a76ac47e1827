import { find } from "./dom";
import { type Connection, followFeed } from "./feed";
import { Header } from "./header";
import { Replay } from "./replay";
import type { Status } from "./wire";
import { WorkerDialog } from "./workers";

/** A part of the page that needs the sandbox to work. */
type Tool = { setAvailable(available: boolean): void };

const header = new Header();
const workers = new WorkerDialog();
const replay = new Replay((task, machine) => workers.open(task, machine));
const tools: Tool[] = [workers];
let connection: Connection = "connecting";
let status: Status | undefined;

function showState(): void {
  header.show(connection, status);
  const available = connection === "open" && (status?.phase === "ready" || status?.phase === "degraded");
  for (const tool of tools) tool.setAvailable(available);
}

async function load(host: string, start: () => Promise<Tool>): Promise<void> {
  try {
    tools.push(await start());
    showState();
  } catch (error) {
    find(host).dataset.empty = "This pane could not be loaded. Reload the page to try again.";
    console.error(error);
  }
}

followFeed(
  (feed) => {
    replay.receive(feed);
    if (!feed.status) return;
    status = feed.status;
    showState();
  },
  (state) => {
    connection = state;
    replay.setConnected(state === "open");
    status = undefined;
    showState();
  },
);

// A task queued from the first frame runs once that frame is painted.
requestAnimationFrame(() =>
  setTimeout(() => {
    void load("#editor", async () => new (await import("./editor/editor")).Editor(() => replay.dismissRefusal()));
    void load("#terminal", async () => (await import("./terminal/terminal")).openTerminal());
  }),
);
