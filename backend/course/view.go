package course

import (
	"slices"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// unmentioned explains a diagnosis that the lesson has no words for.
var unmentioned = []wire.Prose{{Kind: wire.ProseParagraph, Children: []wire.Prose{{
	Kind: wire.ProseText, Text: "That is not the cause. Ask what is the last thing that still happened, and whose turn came next.",
}}}}

// view leaves out every answer, hint and step that the learner has not reached.
func (c *Course) view(p progress) wire.LabState {
	state := wire.LabState{Phase: wire.LabFree}
	if state.Edition, _ = c.Shelves.Edition.Get(); p.lab == nil {
		return state
	}
	state.Lab, state.Situation, state.Doing, state.Notices = new(cardOf(p.lab, p.attempt)), p.lesson.Situation.Text, p.doing, p.notices
	switch {
	case p.isPreparing:
		state.Phase = wire.LabPreparing
	case p.isComplete():
		state.Phase, state.Debrief, state.Next = wire.LabComplete, p.lesson.Debrief.Text, c.suggestion()
	case p.isLost || p.index() < 0:
		state.Phase = wire.LabLost
	default:
		state.Phase = wire.LabActive
	}
	for i, done := range p.attempt.Steps {
		view := viewStep(p.lesson.Steps[i], done)
		if view.Passed {
			view.Reveals = revealedBy(p.lesson, i)
		} else if p.ruling != nil {
			view.Checks = p.ruling.Verdicts
		}
		if view.Kind == wire.KindDiagnose {
			view.Places = p.places
		}
		state.Steps = append(state.Steps, view)
	}
	return state
}

// revealedBy returns the predictions that are judged when a step passes.
func revealedBy(lesson *lab.Lesson, index int) (predictions []int) {
	for i := index - 1; lesson.Steps[index].Reveals() && i >= 0 && !lesson.Steps[i].Reveals(); i-- {
		if lesson.Steps[i].Kind == wire.KindPredict {
			predictions = slices.Insert(predictions, 0, i)
		}
	}
	return predictions
}

func viewStep(step *lab.Step, done store.Step) wire.LabStep {
	view := wire.LabStep{Title: step.Title, Kind: step.Kind, Text: step.Text, Look: step.Look, Passed: done.IsPassed(), Retriable: step.Retriable, Facts: done.Facts}
	for _, check := range step.Checks {
		verdict := wire.Verdict{Says: check.Says, State: wire.CheckNotYet}
		if view.Passed {
			verdict.State = wire.CheckPassed
		}
		view.Checks = append(view.Checks, verdict)
	}
	view.Options = viewOptions(step, done.Answers)
	for _, hint := range step.Hints[:min(done.Help, len(step.Hints))] {
		view.Hints = append(view.Hints, wire.Passage{Text: hint.Text})
	}
	switch {
	case done.Help < len(step.Hints):
		view.MoreHelp = "hint"
	case done.Help > len(step.Hints):
		view.Solution = step.Solution.Text
	case len(step.Solution.Text) > 0:
		view.MoreHelp = "solution"
	}
	if view.Passed {
		// A prediction's explanation would give the answer away.
		if step.Kind != wire.KindPredict || slices.ContainsFunc(done.Answers, func(a store.Answer) bool { return a.Judged }) {
			view.Why = step.Why.Text
		}
		for _, wrong := range step.Wrong {
			view.Wrong = append(view.Wrong, wire.Passage{Title: wrong.Title, Text: wrong.Text})
		}
	}
	return view
}

func viewOptions(step *lab.Step, answers []store.Answer) (options []wire.LabOption) {
	if step.Kind != wire.KindDiagnose {
		for _, option := range step.Options {
			options = append(options, wire.LabOption{Text: option.Text})
		}
	}
	for _, a := range answers {
		view := wire.LabOption{Place: a.Place, Chosen: a.Chosen, Judged: a.Judged, Right: a.Right}
		known := a.Option >= 0 && a.Option < len(step.Options)
		if a.Judged && known {
			view.Why = step.Options[a.Option].Why(a.Values)
		} else if a.Judged {
			view.Why = unmentioned
		}
		if step.Kind == wire.KindDiagnose {
			options = append(options, view)
		} else if known {
			view.Text = options[a.Option].Text
			options[a.Option] = view
		}
	}
	return options
}
