import { setText, type Tone } from "../dom";

/** Lights parts of the scene, writes on their activity lines, and can undo all of it. */
export class Spotlight {
  private readonly lit = new Set<HTMLElement>();

  light(element: HTMLElement | null | undefined, tone: Tone, activity?: string): void {
    if (!element) return;
    this.lit.add(element);
    element.dataset.lit = tone;
    const line = element.querySelector(".activity");
    if (line && activity !== undefined) setText(line, activity);
  }

  clear(): void {
    for (const element of this.lit) {
      delete element.dataset.lit;
      element.querySelector(".activity")?.replaceChildren();
    }
    this.lit.clear();
  }
}
