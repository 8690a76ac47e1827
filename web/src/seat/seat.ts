import { command } from "../api";
import { openWithLink } from "../copy";
import { find, onClick, say, setText } from "../dom";
import { follow } from "../feed";
import { asSentence } from "../format";
import { forgetAll } from "../layout/settings";
import { leave } from "../retry";
import { isDemo, isViewer } from "../setting";
import type { Hand, Presence } from "../wire";
import { Countdown } from "./countdown";
import { Messages } from "./messages";
import { Rest } from "./rest";
import { Waker } from "./waker";

/** A route of the learner's own seat, whichever is on show. */
const own = (route: string): string => `${location.origin}/api/${route}`;

function attempt(request: Promise<unknown>): void {
  say(find("#seat-problem"), "");
  request.catch((error) => say(find("#seat-problem"), asSentence(error)));
}

/** What only a class has. */
function showClass(now: Presence, before: Presence): void {
  const { name = "", hand = false, watched, presenter, presenting } = now;
  find("#watched").hidden = !watched;
  find("#presenting").hidden = !(presenter && presenting);
  find("#hand").hidden = Boolean(presenter);
  find("#hand").classList.toggle("raised", hand);
  setText(find("#hand"), hand ? "Lower hand" : "Raise hand");
  if (watched && !before.watched) setText(find("#seat-news"), "Your instructor is watching.");
  if (!watched && before.watched) setText(find("#seat-news"), "Your instructor has stopped watching.");
  if (isViewer) return;
  setText(find("#seat-name"), name);
  setText(find("#seat-class"), now.class ?? "");
  find("#follow").hidden = !presenting || Boolean(presenter);
  if (presenting && !presenter && !before.presenting) setText(find("#seat-news"), "You can follow your instructor.");
}

/** Follows the learner's seat on a shared server, and leaves the page when there is none. */
export function startSeat(changed: (presence: Presence) => void): void {
  let presence: Presence = {};
  let isSigningOut = false;
  const waker = new Waker(() => command(own("wake"), {}));
  const countdown = isDemo ? new Countdown() : undefined;
  const parts = [countdown ?? new Messages(), waker, ...(isViewer ? [] : [new Rest()])];

  // The sockets of the browser's other tabs would outlive the cookie.
  const tabs = new BroadcastChannel("playground-sign-out");
  const signedOut = () => {
    forgetAll();
    leave("/?left=signed-out");
  };
  tabs.onmessage = signedOut;

  async function signOut(): Promise<void> {
    isSigningOut = true;
    try {
      await command(own("sign-out"), {});
      tabs.postMessage("");
      signedOut();
    } finally {
      isSigningOut = false;
    }
  }

  const removed = () => !isSigningOut && leave(countdown?.isOver ? "/?left=time" : "/?left=removed");

  onClick("#open-link", () => openWithLink(find("#link-dialog"), presence.link ?? ""));
  onClick("#open-sign-out", () => openWithLink(find("#sign-out-dialog"), presence.link ?? ""));
  onClick("#sign-out", () => attempt(signOut()));
  if (!isDemo) onClick("#hand", () => attempt(command(own("hand"), { raised: !presence.hand } satisfies Hand)));

  follow<Presence>(
    own("presence"),
    (now) => {
      for (const part of parts) part.show(now);
      if (!isDemo) showClass(now, presence);
      presence = now;
      changed(now);
      if (now.gone) removed();
      else if (isViewer && !now.presenting) leave("/");
    },
    (connection) => connection === "signed-out" && removed(),
    own("status"),
  );
}
