import { type Child, control, el, tagged } from "../dom";
import { isViewer } from "../setting";
import { listing } from "../side/parts";
import type { Prose, ProseKind } from "../wire";

const TAGS: Partial<Record<ProseKind, keyof HTMLElementTagNameMap>> = {
  paragraph: "p",
  heading: "h4",
  bullets: "ul",
  numbers: "ol",
  item: "li",
  quote: "blockquote",
  row: "tr",
  cell: "td",
  emphasis: "em",
  strong: "b",
};

const HINTS: Partial<Record<ProseKind, string>> = {
  look: "Show it in the picture",
  file: "Open it in the editor",
  lab: "About this lab",
};

/** A button whose click the labs handle by its act, wherever it stands. */
export function action(act: string, target: string | number | undefined, className: string, ...label: Child[]) {
  return control({ act, target }, className, ...label);
}

export const withIcon = <T extends HTMLElement>(icon: string, element: T): T => tagged(element, { icon });

/** A browser would break a flag or a name after its dashes, so each such word gets an element. */
const words = (line: string, longest = line.length): Child[] =>
  line.split(/(\S*-\S*)/).map((piece, i) => (i % 2 && piece.length <= longest ? el("span", "dashed", piece) : piece));

/** A longer word of code may not fit the pane, and then has to flow with its sentence. */
const LONGEST_WORD = 28;

const code = (text: string): HTMLElement => el("code", "", ...words(text, LONGEST_WORD));

/** Plain text in which `backticks` mark code. */
export function sentence(text: string): Child[] {
  return text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? code(piece) : piece));
}

export const prose = (nodes: Prose[] | undefined): Child =>
  Boolean(nodes?.length) && el("div", "prose", ...render(nodes));

/** Prose that may stand inside a button: it has no blocks, and nothing to click. */
export function phrase(nodes: Prose[] = []): Child[] {
  return nodes.flatMap(({ kind, text, children }) => {
    if (text !== undefined) return kind === "text" ? text : code(text);
    if (kind === "emphasis" || kind === "strong") return el(TAGS[kind] ?? "span", "", ...phrase(children));
    return kind === "paragraph" ? [...phrase(children), " "] : phrase(children);
  });
}

/** The first file that some prose names. */
export function firstFile(nodes: Prose[] = []): string | undefined {
  return nodes.map((node) => (node.kind === "file" ? node.target : firstFile(node.children))).find(Boolean);
}

const render = (nodes: Prose[] = []): Child[] => nodes.map(renderNode);

function renderNode(node: Prose): Child {
  const { kind, text = "", target = "", children = [] } = node;
  switch (kind) {
    case "text":
      return text;
    case "code":
      return code(text);
    case "listing":
      return listing("listing", text);
    case "output":
      return el("figure", "expected", el("figcaption", "", "Look for this in the output"), wrapping(text));
    case "command":
      return commandBlock(node);
    case "table":
      return Object.assign(el("div", "table", el("table", "", el("tbody", "", ...render(children)))), { tabIndex: 0 });
    case "head-row":
      return el("tr", "", ...children.map((cell) => el("th", "", ...render(cell.children))));
    case "link":
      if (!target.startsWith("https://")) return el("span", "", ...phrase(children));
      return Object.assign(el("a", "link", ...phrase(children), el("span", "offscreen", " (opens a new tab)")), {
        href: target,
        target: "_blank",
        rel: "noopener noreferrer",
      });
    case "term":
    case "look":
    case "file":
    case "lab": {
      if (isViewer && (kind === "file" || kind === "lab")) return el("span", "", ...phrase(children));
      // A real button would not break across lines.
      const link = tagged(el("span", `inline ${kind}-link`, ...phrase(children)), { act: kind, target });
      if (kind === "term") link.ariaHasPopup = "dialog";
      else link.title = HINTS[kind] ?? "";
      return Object.assign(link, { role: "button", tabIndex: 0 });
    }
    default:
      return el(TAGS[kind] ?? "span", "", ...render(children));
  }
}

/** Lines that wrap at their spaces. */
function wrapping(text: string): HTMLElement {
  return el("pre", "wrapping", ...text.split("\n").map((line) => el("span", "", ...words(line), "\n")));
}

function commandBlock({ text = "", use = "run" }: Prose): HTMLElement {
  const paste = action("paste", text, "", "Paste");
  paste.title = "Type it into the terminal, and do not run it";
  const run = withIcon("play", action(use, text, "run", use === "watch" ? "Run in its own tab" : "Run"));
  run.title = use === "watch" ? "It runs until you stop it with Ctrl+C" : "Run it in the terminal";
  return el("div", "command", wrapping(text), el("div", "command-bar", use !== "paste" && run, paste));
}
