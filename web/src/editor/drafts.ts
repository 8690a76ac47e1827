export type Shelf = Pick<Storage, "getItem" | "setItem">;

export const DRAFTS_KEPT = 20;

/** The editor's text, and earlier texts that an example replaced. Both outlive a reload. */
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
  }

  /** The saved text, or undefined on a first visit. */
  load(): string | undefined {
    const stored = this.read("text");
    return typeof stored === "string" ? stored : undefined;
  }

  /** Reports whether the browser took it. */
  save(text: string): boolean {
    return this.write("text", text);
  }

  /** Keeps a text that is about to be replaced, and reports whether it was the learner's own. */
  setAside(text: string): boolean {
    if (!text.trim() || this.examples.includes(text)) return false;
    this.earlier = [text, ...this.earlier.filter((other) => other !== text)].slice(0, DRAFTS_KEPT);
    this.write("earlier", this.earlier);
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
      this.storage().setItem(`playground.editor.${key}`, JSON.stringify(value));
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
