import { source } from "../api";
import { find, say, setText, toned } from "../dom";
import { present, reason } from "../format";
import { showBuild } from "../header";
import { startShortcuts } from "../layout/keys";
import { startMenu } from "../layout/menu";
import { Answers } from "./answers";
import { Player } from "./player";
import { unpack } from "./unpack";

async function play(): Promise<void> {
  const data = find("#data");
  const recording = await unpack(data.textContent);
  data.remove();
  const { head, end } = recording;
  const answers = new Answers(recording);
  source.get = async (path, query) => answers.get(path, query);
  const made = new Date(head.made);
  present.now = () => made.getTime();
  setText(find("#made"), `, made ${made.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}`);
  say(find("#omitted"), end.omitted && `There was no room for ${end.omitted.join(", nor for ")}.`);
  showBuild(head.status);
  new Player(recording, document.body.classList.contains("looping"));
  find("#notice").hidden = true;
}

startMenu();
startShortcuts();
play().catch((error) => {
  toned("bad", find("#notice"));
  setText(find("#notice-title"), "This recording cannot be played");
  setText(find("#notice-text"), reason(error));
});
