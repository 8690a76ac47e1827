package lab

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/wire"
)

// maxDepth bounds the nesting of Markdown.
const maxDepth = 20

var markdown = goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()

var plainKinds = map[ast.NodeKind]wire.ProseKind{
	ast.KindParagraph: wire.ProseParagraph, ast.KindHeading: wire.ProseHeading, ast.KindListItem: wire.ProseItem, ast.KindBlockquote: wire.ProseQuote,
	tables.KindTable: wire.ProseTable, tables.KindTableHeader: wire.ProseHeadRow, tables.KindTableRow: wire.ProseRow, tables.KindTableCell: wire.ProseCell,
}

// document is parsed Markdown that starts after a spot.
type document struct {
	*reader
	start  spot
	source []byte
	root   ast.Node
}

func (r *reader) parse(source []byte, start spot) *document {
	return &document{r, start, source, markdown.Parse(text.NewReader(source))}
}

func (d *document) whole() section { return section{spot: d.start.within(1), blocks: children(d.root)} }

func children(parent ast.Node) (nodes []ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		nodes = append(nodes, node)
	}
	return nodes
}

func (d *document) spotOf(node ast.Node) spot {
	for node.Pos() < 0 && node.Parent() != nil {
		node = node.Parent()
	}
	return d.start.within(1 + bytes.Count(d.source[:max(node.Pos(), 0)], []byte("\n")))
}

// converter turns Markdown into the nodes that a page may draw, and refuses all others.
type converter struct {
	*document
	isWrongFix bool
	commands   []Command
	// printer is the command that an output block would belong to, or nil.
	printer *Command
}

func (d *document) passage(s section, isWrongFix bool) Passage {
	c := &converter{document: d, isWrongFix: isWrongFix}
	prose := c.convert(s.blocks, 0)
	return Passage{Title: s.title, At: d.at(s.spot), Text: prose, Commands: c.commands}
}

func (c *converter) convert(nodes []ast.Node, depth int) (prose []wire.Prose) {
	for _, node := range nodes {
		if depth > maxDepth {
			c.fault(c.spotOf(node), "this is nested more than %d deep", maxDepth)
			return nil
		}
		for _, next := range c.node(node, func() []wire.Prose { return c.convert(children(node), depth+1) }) {
			if last := len(prose) - 1; last >= 0 && next.Kind == wire.ProseText && prose[last].Kind == wire.ProseText {
				prose[last].Text += next.Text
			} else {
				prose = append(prose, next)
			}
		}
	}
	return prose
}

func (c *converter) node(node ast.Node, inner func() []wire.Prose) []wire.Prose {
	p := wire.Prose{Kind: plainKinds[node.Kind()]}
	switch n := node.(type) {
	case *ast.TextBlock:
		return inner()
	case *ast.FencedCodeBlock:
		return c.fence(n)
	case *ast.CodeBlock:
		return []wire.Prose{{Kind: wire.ProseListing, Text: c.linesOf(n)}}
	case *ast.Text:
		words := string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(n.Value(c.source)))))
		if n.SoftLineBreak() || n.HardLineBreak() {
			words += " "
		}
		return []wire.Prose{{Kind: wire.ProseText, Text: words}}
	case *ast.CodeSpan:
		p.Kind = wire.ProseCode
		for _, piece := range children(n) {
			p.Text += strings.ReplaceAll(string(piece.(*ast.Text).Value(c.source)), "\n", " ")
		}
		return []wire.Prose{p}
	case *ast.AutoLink:
		p = c.link(n, string(n.URL(c.source)))
		p.Children = []wire.Prose{{Kind: wire.ProseText, Text: string(n.Label(c.source))}}
		return []wire.Prose{p}
	case *ast.Link:
		p = c.link(n, string(n.Destination))
	case *ast.List:
		if p.Kind = wire.ProseBullets; n.IsOrdered() {
			p.Kind = wire.ProseNumbers
		}
	case *ast.Emphasis:
		if p.Kind = wire.ProseEmphasis; n.Level > 1 {
			p.Kind = wire.ProseStrong
		}
	case *ast.HTMLBlock:
		if n.HTMLBlockType == ast.HTMLBlockType2 {
			return nil // A comment.
		}
	case *ast.RawHTML:
		if bytes.HasPrefix(n.Segments.Value(c.source), []byte("<!--")) {
			return nil
		}
	case *ast.ThematicBreak, *ast.LinkReferenceDefinition:
		return nil
	}
	if p.Kind == "" {
		c.fault(c.spotOf(node), "HTML and images are not allowed; put text such as <name> in backticks")
		return nil
	}
	p.Children = inner()
	return []wire.Prose{p}
}

func (c *converter) link(node ast.Node, destination string) wire.Prose {
	scheme, target, _ := strings.Cut(destination, ":")
	p := wire.Prose{Kind: wire.ProseKind(scheme), Target: target}
	switch {
	case strings.HasPrefix(destination, "https://"):
		p = wire.Prose{Kind: wire.ProseLink, Target: destination}
	case p.Kind == wire.ProseTerm && !c.known.terms[target]:
		c.fault(c.spotOf(node), "the glossary has no %s.md", target)
	case p.Kind == wire.ProseLab && !c.known.labs[target]:
		c.fault(c.spotOf(node), "there is no lab %q", target)
	case p.Kind == wire.ProseLook:
		c.checkSight(c.spotOf(node), target)
	case p.Kind == wire.ProseFile:
		p.Target = "lab/" + target
	case p.Kind != wire.ProseTerm && p.Kind != wire.ProseLab:
		c.fault(c.spotOf(node), "a link starts with term:, look:, file:, lab: or https://, and %.60q does not", destination)
		p.Kind = wire.ProseEmphasis
	}
	return p
}

func (r *reader) checkSight(at spot, target string) {
	if !isSight(target) {
		r.fault(at, "%q is nothing to look at: name a place such as etcd-1, Kind/namespace/name, or one of %s", target, strings.Join(sights, ", "))
	}
}

func (d *document) linesOf(block ast.Node) string {
	return strings.TrimRight(string(block.Lines().Value(d.source)), "\n")
}

func (c *converter) fence(block *ast.FencedCodeBlock) []wire.Prose {
	at, content := c.spotOf(block), c.linesOf(block)
	switch string(block.Language(c.source)) {
	case "step":
		c.fault(at, "a step has one ```step block, under its ## heading")
	case "sh":
		return c.command(at, content, strings.Fields(string(block.Info.Value(c.source)))[1:])
	case "output":
		if c.printer == nil {
			c.fault(at, "an output block follows an sh block that is run")
			return nil
		}
		c.printer.Output = append(c.printer.Output, strings.Split(content, "\n")...)
		if c.printer.Undo {
			return nil
		}
		return []wire.Prose{{Kind: wire.ProseOutput, Text: content}}
	}
	return []wire.Prose{{Kind: wire.ProseListing, Text: content}}
}

func (c *converter) command(at spot, content string, marks []string) []wire.Prose {
	for _, mark := range marks {
		if !slices.Contains([]string{"retry", "fails", "watch", "paste", "undo"}, mark) || mark == "undo" && !c.isWrongFix {
			c.fault(at, "sh takes retry, fails, watch, paste and, in a wrong fix, undo; not %q", mark)
		}
	}
	has := func(mark string) bool { return slices.Contains(marks, mark) }
	shown := wire.Prose{Kind: wire.ProseCommand, Text: content, Use: wire.UseRun}
	if c.printer = nil; !has("paste") {
		c.parseShell(at, content)
		c.commands = append(c.commands, Command{Text: content, At: c.at(at), Retry: has("retry"), Fails: has("fails"), Watch: has("watch"), Undo: has("undo")})
		c.printer = &c.commands[len(c.commands)-1]
	}
	switch {
	case has("undo"):
		return nil
	case has("paste") || c.isWrongFix:
		shown.Use = wire.UsePaste
	case has("watch"):
		shown.Use = wire.UseWatch
	}
	return []wire.Prose{shown}
}

// parseShell refuses a script, which starts after a spot, that bash could not read.
func (r *reader) parseShell(start spot, script string) {
	_, err := syntax.NewParser().Parse(strings.NewReader(script+"\n"), "")
	if cause := new(syntax.ParseError); errors.As(err, cause) {
		r.fault(start.within(int(cause.Pos.Line())), "bash cannot read this: %s", cause.Text)
	}
}
