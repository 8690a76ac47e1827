package class

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

var resultColumns = []string{
	"name", "lab", "completed", "steps passed", "steps", "hints", "solutions shown", "predictions right", "predictions judged", "wrong answers", "started", "last step passed",
}

// Results writes CSV with a row for each learner and lab, or only the name of one who has started none.
func (s *School) Results(out io.Writer, class string) error {
	rows := [][]string{resultColumns}
	for _, p := range s.learners(class) {
		name, all := inert(p.Record().Name), s.work(p)
		for _, w := range all {
			rows = append(rows, append([]string{name}, w.result()...))
		}
		if len(all) == 0 {
			rows = append(rows, append([]string{name}, make([]string, len(resultColumns)-1)...))
		}
	}
	// Without the mark, Excel takes UTF-8 for a local code page.
	if _, err := io.WriteString(out, "\uFEFF"); err != nil {
		return err
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// inert keeps a spreadsheet from reading text as a formula, also where it splits cells at semicolons.
func inert(text string) string {
	pieces := strings.Split(text, ";")
	for i, piece := range pieces {
		if strings.IndexAny(strings.TrimLeft(norm.NFKC.String(piece), ` "`), "=+-@") == 0 {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}

func (w work) result() []string {
	var hints, solutions, right, judged, wrong int
	var started, passed string
	for i, done := range w.Steps {
		offered := len(w.lesson.Steps[i].Hints)
		hints, solutions = hints+min(done.Help, offered), solutions+max(0, done.Help-offered)
		for _, answer := range slices.DeleteFunc(slices.Clone(done.Answers), func(a store.Answer) bool { return !a.Chosen || !a.Judged }) {
			switch {
			case done.Kind == wire.KindPredict && answer.Right:
				right, judged = right+1, judged+1
			case done.Kind == wire.KindPredict:
				judged++
			case !answer.Right:
				wrong++
			}
		}
		if i == 0 {
			started = done.Began.UTC().Format(time.RFC3339)
		}
		if done.IsPassed() {
			passed = done.Passed.UTC().Format(time.RFC3339)
		}
	}
	row := []string{w.Lab, map[bool]string{true: "yes", false: "no"}[w.Completed]}
	for _, count := range []int{w.Passed(), len(w.lesson.Steps), hints, solutions, right, judged, wrong} {
		row = append(row, strconv.Itoa(count))
	}
	return append(row, started, passed)
}
