/** Outlines whatever matches some selectors. As a style sheet, it also holds for what is drawn later. */
export class Rings {
  private readonly sheet = new CSSStyleSheet();

  /** outline is the custom property that says how a ring looks. */
  constructor(private readonly outline: `--${string}`) {
    document.adoptedStyleSheets.push(this.sheet);
  }

  show(selectors: readonly string[]): void {
    const rule = `{ outline: var(${this.outline}); outline-offset: -2px; }`;
    this.sheet.replaceSync(selectors.length ? `:is(${selectors.join()}):not(:focus-visible) ${rule}` : "");
  }
}
