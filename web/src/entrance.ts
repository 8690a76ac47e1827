import { command } from "./api";
import { find, onSubmit, say } from "./dom";
import { asSentence } from "./format";

const submit = find<HTMLButtonElement>("#join-button");

onSubmit("#join", async () => {
  if (submit.ariaDisabled) return;
  submit.ariaDisabled = "true";
  say(find("#join-problem"), "");
  try {
    await command("/join", Object.fromEntries(new FormData(find<HTMLFormElement>("#join"))));
    // The fragment may offer a lab, and going to an address with one would load nothing.
    history.replaceState(null, "", `/${location.hash}`);
    location.reload();
  } catch (error) {
    say(find("#join-problem"), asSentence(error));
    submit.ariaDisabled = null;
  }
});
submit.disabled = false;
