package class

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// Desk returns what the instructor sees, with the learners of one class.
func (s *School) Desk(shown string) wire.Desk {
	desk := wire.Desk{Address: s.Address, Local: isLocal(s.Address)}
	var problem error
	if desk.Load, problem = s.hall.Load(); problem != nil {
		desk.Problem = problem.Error()
	}
	classes, _ := s.Classes.Get()
	for _, class := range classes {
		learners := s.learners(class.Plan.ID)
		view := wire.Class{Plan: class.Plan, Code: class.Code, Link: s.JoinLink(class), Lab: class.Lab, Enrolled: len(learners)}
		if presenter := s.Presenter(class.Plan.ID); presenter != nil {
			view.PresenterLink = s.seatLink(presenter.Record())
		}
		if desk.Classes = append(desk.Classes, view); class.Plan.ID == shown {
			for _, p := range learners {
				desk.Learners = append(desk.Learners, s.row(p))
			}
			desk.Polls = s.polls(class)
		}
	}
	return desk
}

func isLocal(address string) bool {
	parsed, _ := url.Parse(address)
	ip, _ := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || ip.IsLoopback()
}

func (s *School) row(p *hall.Place) wire.Learner {
	record, state := p.Record(), p.Seat.State()
	taking, _ := p.Course.State.Get()
	row := wire.Learner{
		Seat: p.ID, Name: record.Name, Link: s.seatLink(record), Hand: record.Hand,
		Phase: cmp.Or(state.Status.Phase, wire.PhaseStarting), LabPhase: taking.Phase, Activity: s.activity.of(p),
	}
	if _, row.Present = p.Presence(); state.Ready {
		row.Phase = wire.PhaseReady
	} else if row.Phase == wire.PhaseDown {
		row.Activity = wire.Activity{Error: state.Status.Problem}
	}
	for _, done := range s.work(p) {
		if done.Completed {
			row.Completed++
		}
		if steps := done.Steps; done.Open {
			row.Lab, row.Step, row.Steps, row.Hints = done.Lab, len(steps), len(done.lesson.Steps), done.hints()
			if len(steps) > 0 {
				row.StepTitle, row.Since = done.lesson.Steps[len(steps)-1].Title, steps[len(steps)-1].Began
			}
		}
	}
	return row
}

// work is an attempt at a lab that still exists, without the steps that its lesson no longer has.
type work struct {
	store.Attempt
	lab    *lab.Lab
	lesson *lab.Lesson
}

func (s *School) work(p *hall.Place) (all []work) {
	attempts := p.Course.Attempts()
	for _, l := range s.hall.Shelves.Library().Labs {
		if at := slices.IndexFunc(attempts, func(a store.Attempt) bool { return a.Lab == l.ID }); at >= 0 {
			w := work{attempts[at], l, l.Draw(attempts[at].Seed)}
			w.Steps = w.Steps[:min(len(w.Steps), len(w.lesson.Steps))]
			all = append(all, w)
		}
	}
	return all
}

func (w work) hints() (count int) {
	for _, step := range w.Steps {
		count += step.Help
	}
	return count
}

// pollID tells the steps of a lab's cases apart by their file.
func pollID(l *lab.Lab, step *lab.Step) string {
	file, _, _ := strings.Cut(step.At[strings.LastIndex(step.At, "/")+1:], ":")
	return l.ID + "/" + file + "/" + step.Title
}

// polls returns one for each prediction that a learner has reached in a lab that anyone has open.
func (s *School) polls(class store.Class) (polls []wire.Poll) {
	var all []work
	for _, p := range s.learners(class.Plan.ID) {
		all = append(all, s.work(p)...)
	}
	isOpen := map[string]bool{class.Lab: true}
	for _, w := range all {
		isOpen[w.Lab] = isOpen[w.Lab] || w.Open
	}
	index := map[string]int{}
	for _, w := range all {
		for i, done := range w.Steps {
			step := w.lesson.Steps[i]
			if !isOpen[w.Lab] || step.Kind != wire.KindPredict {
				continue
			}
			id := pollID(w.lab, step)
			if _, known := index[id]; !known {
				index[id] = len(polls)
				poll := wire.Poll{ID: id, Lab: w.Lab, Step: i + 1, Title: step.Title, Revealed: slices.Contains(class.Revealed, id)}
				for _, option := range step.Options {
					poll.Options = append(poll.Options, wire.PollOption{Text: strings.TrimSpace(wire.PlainText(option.Text)), Right: poll.Revealed && option.Right})
				}
				polls = append(polls, poll)
			}
			poll := polls[index[id]]
			for _, answer := range done.Answers {
				if answer.Chosen && answer.Option < len(poll.Options) {
					poll.Options[answer.Option].Count++
				}
			}
		}
	}
	slices.SortFunc(polls, func(a, b wire.Poll) int {
		return cmp.Or(strings.Compare(a.Lab, b.Lab), a.Step-b.Step, strings.Compare(a.ID, b.ID))
	})
	return polls
}
