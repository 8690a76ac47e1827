package lab

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark/ast"

	"controlplane.example/playground/backend/judge"
	"controlplane.example/playground/backend/wire"
)

// hints is how many a step has, if any.
const hints = 3

type stepKeys struct {
	Kind      field[wire.StepKind]
	Look      []field[string]
	setupKeys `yaml:",inline"`
	Remember  map[string]field[string]
	Facts     []struct{ Says, If field[string] }
	Checks    []struct {
		Says, That, Sees field[string]
		For              time.Duration
		Ever             bool
	}
	Options []optionKeys
}

type optionKeys struct {
	Text, Place, Why, If field[string]
	Right                bool
}

func (d *document) step(whole section) *Step {
	step := new(Step)
	parts := d.split(whole, 3)
	at := slices.IndexFunc(parts[0].blocks, func(block ast.Node) bool {
		fence, ok := block.(*ast.FencedCodeBlock)
		return ok && string(fence.Language(d.source)) == "step"
	})
	if at < 0 {
		d.fault(whole.spot, "this step has no ```step block before its first ### heading")
		return step
	}
	block := parts[0].blocks[at]
	parts[0].blocks = slices.Delete(parts[0].blocks, at, at+1)
	step.Passage = d.passage(parts[0], false)
	for _, part := range parts[1:] {
		wrong, isWrong := strings.CutPrefix(part.title, "Wrong:")
		switch passage := d.passage(part, isWrong); {
		case isWrong:
			if passage.Title = strings.TrimSpace(wrong); len(passage.Commands) == 0 {
				d.fault(part.spot, "a wrong fix needs an sh block, so that it can be tested")
			}
			step.Wrong = append(step.Wrong, passage)
		case part.title == "Hint":
			step.Hints = append(step.Hints, passage)
		case part.title == "Solution" && step.Solution.At == "":
			step.Solution = passage
		case part.title == "Why" && step.Why.At == "":
			step.Why = passage
		default:
			d.fault(part.spot, `a step's parts are "Hint", one "Solution", one "Why" and "Wrong: TITLE", not %q`, part.title)
		}
	}
	var keys stepKeys
	if start := d.spotOf(block); d.decode(block.Lines().Value(d.source), start, &keys) {
		d.configure(step, start, keys)
		d.checkShape(step, whole.spot, start.within(keys.Kind.line))
	}
	return step
}

func (d *document) configure(step *Step, start spot, keys stepKeys) {
	step.Kind, step.Setup, step.Remember = keys.Kind.value, d.setup(start, keys.setupKeys), d.definitions(start, keys.Remember)
	for _, look := range keys.Look {
		d.checkSight(start.within(look.line), look.value)
		step.Look = append(step.Look, look.value)
	}
	for _, f := range keys.Facts {
		if f.Says.value == "" {
			d.fault(start.within(f.If.line), `a fact needs "says"`)
		}
		step.Facts = append(step.Facts, Fact{Says: d.sentence(start, f.Says), Condition: d.expression(start, f.If, true), At: d.at(start.within(f.Says.line))})
	}
	for _, c := range keys.Checks {
		if c.Says.value == "" || c.That.value == "" {
			d.fault(start.within(max(c.Says.line, c.That.line)), `a check needs "says" and "that"`)
		}
		step.Checks = append(step.Checks, wire.Check{
			Says: strings.TrimSpace(c.Says.value), That: d.expression(start, c.That, true), Sees: d.sentence(start, c.Sees), For: c.For, Ever: c.Ever,
		})
	}
	for _, o := range keys.Options {
		step.Options = append(step.Options, d.option(step.Kind, start, o))
	}
}

func (d *document) option(kind wire.StepKind, start spot, keys optionKeys) Option {
	switch at := start.within(max(keys.Text.line, keys.Place.line)); {
	case kind == wire.KindDiagnose && !place.MatchString(keys.Place.value):
		d.fault(at, "%q is not a place, such as kube-scheduler, etcd-2 or node-1", keys.Place.value)
	case kind != wire.KindDiagnose && keys.Text.value == "":
		d.fault(at, `an option needs "text"`)
	case keys.Why.value == "":
		d.fault(at, `an option needs "why"`)
	}
	inline := func(f field[string], text string) []wire.Prose {
		inner := d.parse([]byte(text), start.within(f.line-1))
		return inner.passage(inner.whole(), false).Text
	}
	why := d.sentence(start, keys.Why)
	return Option{
		Text: inline(keys.Text, keys.Text.value), Place: keys.Place.value, Right: keys.Right, Condition: d.expression(start, keys.If, true),
		Holes: judge.Holes(why), why: inline(keys.Why, judge.Fill(why, func(string) string { return gap })),
	}
}

// gap keeps a hole's place while the Markdown around it is read, so that values stay text.
const gap = "\uE000"

// Why returns the option's explanation, with a value for each of its Holes.
func (o Option) Why(values []string) []wire.Prose {
	var fill func([]wire.Prose) []wire.Prose
	fill = func(nodes []wire.Prose) []wire.Prose {
		nodes = slices.Clone(nodes)
		for i, node := range nodes {
			pieces := strings.Split(node.Text, gap)
			for at := range pieces[1:] {
				if len(values) > 0 {
					pieces[at], values = pieces[at]+values[0], values[1:]
				}
			}
			nodes[i].Text, nodes[i].Children = strings.Join(pieces, ""), fill(node.Children)
		}
		return nodes
	}
	return fill(o.why)
}

func (d *document) checkShape(step *Step, heading, kind spot) {
	answerable := slices.ContainsFunc(step.Options, func(o Option) bool { return o.Right || o.Condition != "" })
	switch {
	case !slices.Contains([]wire.StepKind{wire.KindDo, wire.KindPredict, wire.KindQuiz, wire.KindDiagnose}, step.Kind):
		d.fault(kind, "the kind is do, predict, quiz or diagnose, not %q", step.Kind)
	case step.Kind == wire.KindDo && (len(step.Checks) == 0 || len(step.Options) > 0):
		d.fault(kind, "a do step has checks, and no options")
	case step.Kind != wire.KindDo && (len(step.Checks) > 0 || len(step.Wrong) > 0):
		d.fault(kind, "only a do step has checks and wrong fixes")
	case step.Kind != wire.KindDo && !answerable:
		d.fault(kind, `a %s step needs an option with "right: true" or "if"`, step.Kind)
	case (step.Reveals() || len(step.Hints) > 0) && (len(step.Hints) != hints || len(step.Solution.Text) == 0):
		d.fault(heading, `this step needs %d times "### Hint", and "### Solution"`, hints)
	}
}

var (
	quoted     = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	identifier = regexp.MustCompile(`\.?\w+`)
)

// isRetriable reports whether a check reads, itself or through a name, what a new beginning forgets.
func isRetriable(step *Step, let map[string]string) bool {
	seen := map[string]bool{}
	var reads func(expression string) bool
	reads = func(expression string) bool {
		return strings.Contains(expression, "traffic.failed") || slices.ContainsFunc(identifier.FindAllString(quoted.ReplaceAllString(expression, ""), -1), func(name string) bool {
			first := !seen[name]
			seen[name] = true
			return name == "recent" || name == "history" || first && reads(let[name])
		})
	}
	return slices.ContainsFunc(step.Checks, func(c wire.Check) bool { return reads(c.That) })
}
