import { find } from "./dom";
import { Faults } from "./faults/faults";
import { type Connection, followFeed } from "./feed";
import { Header } from "./header";
import type { Part } from "./page";
import { Replay } from "./replay";
import { Restart } from "./restart/restart";
import { Views } from "./views";
import type { Status } from "./wire";
import { WorkerDialog } from "./workers";

/** A part of the page that needs the sandbox to work. */
type Tool = { setAvailable(available: boolean): void };

const header = new Header();
const workers = new WorkerDialog();
const replay = new Replay(
  (name) => faults.panel(name),
  (task, machine) => workers.open(task, machine),
);
const tools: Tool[] = [workers];
const faults = new Faults();
const parts: Part[] = [
  faults,
  new Restart((busy) => header.setResetting(busy)),
  new Views({ inspect: (name) => replay.inspect(name), inspectObject() {} }),
];
let connection: Connection = "connecting";
let status: Status | undefined;

function showState(): void {
  header.show(connection, status);
  for (const part of parts) part.showStatus(status);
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
