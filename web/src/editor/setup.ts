import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { styleNonce } from "../dom";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--syntax-key)" },
  { tag: tags.string, color: "var(--syntax-string)" },
  { tag: [tags.comment, tags.meta, tags.separator, tags.punctuation], color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.45" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.4rem" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line-strong)", maxWidth: "36rem" },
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

export function extensions(apply: () => void): Extension {
  const applyKey = () => {
    apply();
    return true;
  };
  return [
    EditorView.cspNonce.of(styleNonce()),
    EditorView.contentAttributes.of({ "aria-label": "Manifest. Press Escape, then Tab, to leave the editor." }),
    keymap.of([
      { key: "Mod-Enter", run: applyKey },
      { key: "Ctrl-Enter", run: applyKey },
      indentWithTab,
      ...defaultKeymap,
      ...historyKeymap,
    ]),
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
