export type Shelf = Pick<Storage, "getItem" | "setItem" | "removeItem">;

/** A text, and the version of its file that it was made from. */
export type Unsaved = { text: string; base: string };

export const DRAFTS_KEPT = 20;

/** A Secret stays in memory: the browser's storage would outlast the cluster and its data directory. */
const holdsSecret = (text: string): boolean => /\bkind"?: *"?Secret\b/.test(text);

/** What the browser keeps across a reload: text that is not saved yet, and texts that were replaced. */
export class Drafts {
  /** Newest first. */
  earlier: string[];

  /** storage is a function because a browser that blocks storage throws on the mere mention of it. */
  constructor(
    private readonly storage: () => Shelf,
    private readonly examples: readonly string[],
  ) {
    const stored = this.read("earlier");
    this.earlier = Array.isArray(stored) ? stored.filter((text) => typeof text === "string") : [];
    // An editor without files kept its one text here.
    const lone = this.read("text");
    if (typeof lone === "string" && this.setAside(lone)) this.write("text", undefined);
  }

  /** The text of a file that had not reached the sandbox when the page last saw it. */
  unsaved(name: string): Unsaved | undefined {
    const { text, base } = (this.read(`unsaved.${name}`) ?? {}) as Partial<Unsaved>;
    return typeof text === "string" && typeof base === "string" ? { text, base } : undefined;
  }

  /** Reports whether the browser took it. */
  setUnsaved(name: string, unsaved: Unsaved | undefined): boolean {
    const secret = holdsSecret(unsaved?.text ?? "");
    return this.write(`unsaved.${name}`, secret ? undefined : unsaved) && !secret;
  }

  /** Keeps a text that is about to be replaced, and reports whether it was the learner's own. */
  setAside(text: string): boolean {
    if (!text.trim() || this.examples.includes(text)) return false;
    this.earlier = [text, ...this.earlier.filter((other) => other !== text)].slice(0, DRAFTS_KEPT);
    this.write(
      "earlier",
      this.earlier.filter((kept) => !holdsSecret(kept)),
    );
    return true;
  }

  private read(key: string): unknown {
    try {
      return JSON.parse(this.storage().getItem(`playground.editor.${key}`) ?? "null");
    } catch {
      return null;
    }
  }

  private write(key: string, value: unknown): boolean {
    try {
      if (value === undefined) this.storage().removeItem(`playground.editor.${key}`);
      else this.storage().setItem(`playground.editor.${key}`, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}

/** Names a draft after its first object. */
export function draftTitle(text: string): string {
  const kind = text.match(/^kind: *(\S+)/m)?.[1];
  const name = text.match(/^ +name: *(\S+)/m)?.[1];
  const title = kind ? `${kind} ${name ?? ""}` : (text.trim().split("\n", 1)[0] ?? "");
  return `${title.slice(0, 32).trim()} (${text.trimEnd().split("\n").length} lines)`;
}
