import { find } from "./dom";
import { type Connection, follow } from "./feed";
import { Header } from "./header";
import { Labs } from "./lab/labs";
import { startShortcuts } from "./layout/keys";
import { startMenu } from "./layout/menu";
import { RecordDialog } from "./record";
import { Restart } from "./restart/restart";
import { retries } from "./retry";
import { startSeat } from "./seat/seat";
import { hasSeat, isShared, isViewer } from "./setting";
import { startTour } from "./tour";
import type { Feed, Status } from "./wire";
import { Workbench } from "./workbench";
import { WorkerDialog } from "./workers";

/** A part of the page that needs the sandbox to work. */
type Tool = { setAvailable(available: boolean): void };

startMenu();
startShortcuts();
startTour();
const header = new Header();
const workers = new WorkerDialog();
const workbench = new Workbench(workers);
const restart = new Restart((busy) => header.setResetting(busy));
const tools: Tool[] = [workers, new RecordDialog()];
let connection: Connection = "connecting";
let status: Status | undefined;

function showState(): void {
  header.show(connection, status);
  retries.arePaused = isShared && (!status || status.phase === "asleep" || status.phase === "queued");
  restart.showStatus(status);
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

follow<Feed>(
  "/api/feed",
  (feed, bytes) => {
    workbench.receive(feed, bytes);
    if (!feed.status) return;
    status = feed.status;
    showState();
  },
  (state) => {
    connection = state;
    workbench.setConnected(state === "open");
    status = undefined;
    showState();
  },
);

const labs = new Labs(workbench, (preparing) => header.setPreparing(preparing));
if (hasSeat) startSeat(({ held = false }) => labs.setHeld(held));

function onApply(): void {
  workbench.replay.dismissRefusal();
  dispatchEvent(new Event("playground:applied"));
}

// A task queued from the first frame runs once that frame is painted.
requestAnimationFrame(() =>
  setTimeout(() => {
    if (!isViewer) void load("#editor", async () => new (await import("./editor/editor")).Editor(onApply));
    void load("#terminal", async () => (await import("./terminal/terminal")).openTerminal());
  }),
);
