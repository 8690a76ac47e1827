import { call } from "../api";
import { find, say } from "../dom";
import { type Connection, follow } from "../feed";
import { asSentence } from "../format";
import { startMenu } from "../layout/menu";
import type { Catalogue, Desk } from "../wire";
import { Projector } from "./projector";
import { Room } from "./room";
import { classID, ofClass, setServerTime, shelf } from "./school";

const OFFLINE: Partial<Record<Connection, string>> = {
  lost: "The connection was lost, so nothing here is up to date. Trying again.",
  "signed-out": "You are signed out. Open the instructor’s link, which the server prints when it starts.",
};

startMenu();
const isProjector = new URLSearchParams(location.search).get("view") === "projector";
const view = isProjector ? new Projector() : new Room();
let desk: Desk | undefined;
let problem = "";

function render(): void {
  if (!desk) return;
  find("#local").hidden = !desk.local;
  say(find("#problem"), desk.problem ? `No sandbox can start: ${desk.problem}` : problem);
  view.show(
    desk,
    desk.classes?.find(({ plan }) => plan.id === classID),
  );
}

async function loadLabs(): Promise<void> {
  try {
    const response = await call("/desk/api/labs");
    setServerTime(response.headers.get("Date"));
    shelf.tracks = ((await response.json()) as Catalogue).tracks ?? [];
    problem = "";
  } catch (error) {
    problem = `The labs could not be loaded. ${asSentence(error)} Reload the page to try again.`;
  }
}

let loading = Promise.resolve();
follow<Desk>(
  ofClass("watch"),
  async (next) => {
    await loading;
    desk = next;
    render();
  },
  (connection) => {
    say(find("#offline"), OFFLINE[connection]);
    // A server that was started again may have other labs.
    if (connection === "open") loading = loadLabs();
  },
  "/desk/api/state",
);
// The times on show run on while the server has no news.
setInterval(render, 1000);
