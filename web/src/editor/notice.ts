import { button, type Child, el, find, mark, setText, type Tone, toned } from "../dom";
import { reason } from "../format";
import type { Side } from "../wire";
import type { OpenFile } from "./file";
import { showMessage } from "./results";
import type { Workspace } from "./workspace";

export const baseName = (name: string): string => name.slice(name.lastIndexOf("/") + 1);

let shown = "";

function show(tone: Tone, text: string, ...actions: Child[]): void {
  if (text === shown) return;
  shown = text;
  const content = text ? [toned(tone, el("div", "", mark(), el("span", "", text), ...actions))] : [];
  find("#file-notice").replaceChildren(...content);
}

async function settle(file: OpenFile, prefer: Side): Promise<void> {
  const kept = await file.settle(prefer);
  if (kept) showMessage("ok", `${prefer === "disk" ? "Your text" : "The other text"} is kept in ${kept}.`);
}

function state({ file, online }: Workspace): string {
  if (!file) return "Loading…";
  if (file.conflict || (file.dirty && (file.failure || !online))) return "Not saved";
  if (file.dirty) return "Saving…";
  return file.base ? "Saved" : "Not saved";
}

/** Tells how the text stands to its file, and offers the way out of whatever is amiss. */
export function showFileState(workspace: Workspace): void {
  const { file, edits, editing } = workspace;
  const action = (label: string, run: () => Promise<unknown>) =>
    button("button", () => void run().catch((error) => showMessage("bad", reason(error))), label);
  setText(find("#file-state"), state(workspace));
  if (!file) return;
  const name = editing ? baseName(file.name) : file.name;
  const [waiting] = edits;
  setText(find("#file-name"), name);
  if (file.failure) {
    show(
      "bad",
      file.failure,
      action("Try again", () => file.sync()),
    );
  } else if (file.conflict) {
    show(
      "idle",
      `${name} changed outside this editor. Both texts will be kept.`,
      action("Use mine", () => settle(file, "editor")),
      action("Use the file's", () => settle(file, "disk")),
    );
  } else if (!file.base && !file.dirty && !editing) {
    show(
      "idle",
      `${name} was removed.`,
      action("Save it again", () => file.save()),
    );
  } else if (waiting && !editing) {
    show(
      "idle",
      `The terminal waits for ${baseName(waiting)}.`,
      action("Show it", () => workspace.open(waiting)),
    );
  } else {
    show("ok", "");
  }
}
