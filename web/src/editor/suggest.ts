import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  pickedCompletion,
  startCompletion,
} from "@codemirror/autocomplete";
import type { Extension, Text } from "@codemirror/state";
import { type EditorView, hoverTooltip, type Tooltip } from "@codemirror/view";
import { command } from "../api";
import { el } from "../dom";
import { type Completions, type Cursor, MaxChecked, type Suggestion } from "../wire";

const FIELD = /^( *(?:- +)*)(\w[\w./-]*):/;

/** With the sandbox away there is simply nothing to suggest. */
async function ask(doc: Text, at: number): Promise<Completions | undefined> {
  if (new Blob([doc.toString()]).size > MaxChecked) return undefined;
  const cursor: Cursor = { before: doc.sliceString(0, at), after: doc.sliceString(at) };
  return command<Completions>("/api/complete", cursor).catch(() => undefined);
}

function describe({ label, type, doc, required }: Suggestion): HTMLElement {
  const head = el("p", "", el("b", "", label), " ", el("code", "muted", type), required && " required");
  const box = el("div", "schema-doc", head, el("p", "", doc?.replaceAll("`", "")));
  // It scrolls, so a keyboard must be able to reach it.
  box.tabIndex = 0;
  return box;
}

function option(suggestion: Suggestion): Completion {
  const { label, insert, above, type, doc, required, more } = suggestion;
  return {
    label,
    detail: required ? `${type}, required` : type,
    boost: required ? 1 : 0,
    info: doc ? () => describe(suggestion) : undefined,
    apply(view, completion, from, to) {
      const line = view.state.doc.lineAt(from);
      const lead = above ? `${above}\n` : "";
      const rest = view.state.sliceDoc(to, line.to).match(/^[\w./-]*/)?.[0] ?? "";
      view.dispatch({
        changes: [
          { from: line.from, insert: lead },
          { from, to: to + rest.length, insert },
        ],
        selection: { anchor: from + lead.length + insert.length },
        annotations: pickedCompletion.of(completion),
        userEvent: "input.complete",
        scrollIntoView: true,
      });
      if (more) startCompletion(view);
    },
  };
}

async function suggest(context: CompletionContext): Promise<CompletionResult | null> {
  if (!context.explicit && !context.matchBefore(/\w[\w./-]*$|: $/)) return null;
  const answer = await ask(context.state.doc, context.pos);
  if (!answer?.suggestions) return null;
  return { from: context.pos - answer.typed.length, options: answer.suggestions.map(option), validFor: /^[\w./-]*$/ };
}

async function explain(view: EditorView, at: number): Promise<Tooltip | null> {
  const line = view.state.doc.lineAt(at);
  const [, indent = "", name = ""] = line.text.match(FIELD) ?? [];
  const pos = line.from + indent.length;
  const end = pos + name.length;
  if (!name || at < pos || at > end) return null;
  const field = (await ask(view.state.doc, end))?.suggestions?.find(({ label }) => label === name);
  return field?.doc ? { pos, end, above: true, create: () => ({ dom: describe(field) }) } : null;
}

/** Completion, and a field's documentation under the pointer, both from the cluster's schemas. */
export function suggestions(wanted: () => boolean): Extension {
  return [
    autocompletion({ override: [(context) => (wanted() ? suggest(context) : null)], icons: false }),
    hoverTooltip((view, at) => (wanted() ? explain(view, at) : null), { hideOnChange: true }),
  ];
}
