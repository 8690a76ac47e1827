// What the server has said about this page. The unit tests have no document.
const body: HTMLElement | undefined = globalThis.document?.body;

export const isDemo = body?.dataset.mode === "demo";

/** The server is someone else's: that of a class or the demo. */
export const isShared = body?.dataset.mode === "class" || isDemo;

/** What stands before /api in the routes of the seat on show. */
export const base = body?.dataset.base ?? "";

/** The seat on show is another's, and may only be looked at. */
export const isViewer = body?.classList.contains("viewer") ?? false;

/** The page is a file that replays a run. It counts as a viewer. */
export const isRecording = body?.classList.contains("recording") ?? false;

/** Whoever is here has a seat on a shared server, although another may be on show. */
export const hasSeat = Boolean(body?.querySelector("#seat-news"));
