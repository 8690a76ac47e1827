package lab

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"controlplane.example/playground/backend/wire"
)

const debriefTitle = "Debrief"

// section is a heading and the blocks up to the next of its level.
type section struct {
	title  string
	spot   spot
	blocks []ast.Node
}

// split divides blocks at the headings of a level. The first section is what comes before them.
func (d *document) split(whole section, level int) []section {
	sections := []section{{title: whole.title, spot: whole.spot}}
	for _, block := range whole.blocks {
		if heading, ok := block.(*ast.Heading); ok && heading.Level == level {
			sections = append(sections, section{title: strings.TrimSpace(string(heading.Lines().Value(d.source))), spot: d.spotOf(heading)})
		} else {
			last := &sections[len(sections)-1]
			last.blocks = append(last.blocks, block)
		}
	}
	return sections
}

func (r *reader) lessons(lab *Lab) {
	start := spot{path.Join(lab.ID, lessonFile), 1}
	common := r.lesson(start.file)
	if common == nil {
		return
	}
	cases, _ := fs.Glob(r.FS, path.Join(lab.ID, casesDir, "*.md"))
	for _, file := range cases {
		if own := r.lesson(file); own != nil {
			lab.Lessons = append(lab.Lessons, &Lesson{
				Case: stem(file), Steps: slices.Concat(common.Steps, own.Steps),
				Situation: join(common.Situation, own.Situation), Debrief: join(own.Debrief, common.Debrief),
			})
		}
	}
	if len(cases) == 0 {
		lab.Lessons = []*Lesson{common}
	}
	if len(r.problems) > 0 {
		// What is missing may only be unreadable.
		return
	}
	for _, lesson := range lab.Lessons {
		if len(lesson.Situation.Text) == 0 || len(lesson.Debrief.Text) == 0 {
			r.fault(start, `a lesson opens with a situation, and ends with "## %s"`, debriefTitle)
		}
		if !slices.ContainsFunc(lesson.Steps, func(s *Step) bool { return len(s.Wrong) > 0 }) {
			r.fault(start, `a lesson needs a do step with a tempting wrong fix, under "### Wrong: TITLE"`)
		}
		for i, step := range lesson.Steps {
			if step.Kind == wire.KindPredict && !slices.ContainsFunc(lesson.Steps[i:], (*Step).Reveals) {
				r.problems = append(r.problems, step.At+": no do or diagnose step follows, so this prediction would never be judged")
			}
		}
	}
}

func join(first, second Passage) Passage {
	return Passage{Text: slices.Concat(first.Text, second.Text), Commands: slices.Concat(first.Commands, second.Commands)}
}

func (r *reader) lesson(file string) *Lesson {
	text, ok := r.readText(file)
	if !ok {
		return nil
	}
	d := r.parse(text, spot{file, 0})
	sections := d.split(d.whole(), 2)
	// A title is the manifest's to give.
	opening := sections[0]
	opening.blocks = slices.DeleteFunc(opening.blocks, func(block ast.Node) bool {
		heading, ok := block.(*ast.Heading)
		return ok && heading.Level == 1
	})
	lesson := &Lesson{Situation: d.passage(opening, false)}
	for i, s := range sections[1:] {
		switch {
		case s.title != debriefTitle:
			lesson.Steps = append(lesson.Steps, d.step(s))
		case i < len(sections)-2:
			r.fault(s.spot, "the debrief must come last; its parts are ### headings")
		default:
			lesson.Debrief = d.passage(s, false)
		}
	}
	return lesson
}

func (r *reader) term(file string) wire.Term {
	text, ok := r.readText(file)
	if !ok {
		return wire.Term{}
	}
	d := r.parse(text, spot{file, 0})
	sections := d.split(d.whole(), 1)
	if len(sections) != 2 || len(sections[1].blocks) == 0 {
		r.fault(spot{file, 1}, `a term is "# Title" and then its meaning`)
		return wire.Term{}
	}
	return wire.Term{ID: stem(file), Title: sections[1].title, Text: d.passage(sections[1], false).Text}
}
