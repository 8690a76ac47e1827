import { isViewer } from "../setting";

const PREFIX = "playground.page.";

/** These are places in one's own seat, which a look at another's must neither use nor move. */
const isOthers = (name: string): boolean => isViewer && ["terminal", "watches", "lab-page"].includes(name);

/** A choice that this browser remembers. Where storage is refused, nothing is remembered. */
export function recall(name: string): string | undefined {
  try {
    return isOthers(name) ? undefined : (localStorage.getItem(PREFIX + name) ?? undefined);
  } catch {
    return undefined;
  }
}

export function remember(name: string, value: string): void {
  try {
    if (!isOthers(name)) localStorage.setItem(PREFIX + name, value);
  } catch {
    // The choice still holds until the page is closed.
  }
}

/** Leaves nothing of a learner's, such as the editor's drafts, for the next user of this browser. */
export function forgetAll(): void {
  try {
    localStorage.clear();
  } catch {
    // Then nothing was kept.
  }
}
