import { acceptCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, nextDiagnostic } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { el, styleNonce } from "../dom";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--syntax-key)" },
  { tag: tags.string, color: "var(--syntax-string)" },
  { tag: [tags.comment, tags.meta, tags.separator, tags.punctuation], color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&.cm-editor": { height: "100%" },
  "&": { color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.45" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.4rem" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: "var(--radius-small)",
    boxShadow: "var(--shadow-high)",
    maxWidth: "36rem",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", maxHeight: "14.5em", minWidth: "18rem" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { display: "flex", padding: "0.2em 0.6em" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-completionMatchedText": { color: "var(--accent)", fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "auto", paddingLeft: "1.5em" },
  ".cm-tooltip.cm-completionInfo": { padding: "0" },
  ".cm-lintRange-error": { backgroundColor: "var(--bad-soft)" },
  ".cm-placeholder": { color: "var(--muted)" },
});

/** Chromium, left to type over a selection, copies its colours into a style attribute that the policy refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

const tooltipHost = document.body.appendChild(el("div", "editor-tips"));

export type Shortcuts = { apply(): void; dryRun(): void; save(): void };

export function extensions({ apply, dryRun, save }: Shortcuts): Extension {
  const bind = (key: string, action: () => void) =>
    ["Mod", "Ctrl"].map((modifier) => ({
      key: `${modifier}-${key}`,
      run: () => {
        action();
        return true;
      },
    }));
  return [
    EditorView.cspNonce.of(styleNonce()),
    EditorView.contentAttributes.of({
      tabindex: "0",
      "aria-label": "Editor. Control+Space suggests, F8 goes to the next problem. Press Escape, then Tab, to leave.",
    }),
    keymap.of([
      ...bind("Enter", apply),
      ...bind("Shift-Enter", dryRun),
      ...bind("s", save),
      { key: "Tab", run: acceptCompletion },
      { key: "F8", run: nextDiagnostic },
      indentWithTab,
      ...defaultKeymap,
      ...historyKeymap,
    ]),
    // The pane is often lower than a list of suggestions.
    tooltips({ parent: tooltipHost }),
    typeOverSelection,
    lineNumbers(),
    lintGutter(),
    history(),
    highlightSpecialChars(),
    placeholder("Paste a manifest, or choose an example above."),
    indentUnit.of("  "),
    yaml(),
    syntaxHighlighting(colours),
    theme,
  ];
}
