package course

import (
	"context"
	"slices"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// Rules are an instructor's say in a course. Either may be nil, and neither may call the course.
type Rules struct {
	// Offers reports whether a lab is in the catalogue.
	Offers func(id string) bool
	// Holds reports whether the learner must wait at a prediction.
	Holds func(l *lab.Lab, step *lab.Step) bool
}

// IsHeld reports whether the learner has made a prediction, and must wait there.
func (c *Course) IsHeld() bool { return c.holds(c.progress()) }

func (c *Course) holds(p progress) bool {
	if c.Holds == nil || !p.isPassed() || p.isComplete() {
		return false
	}
	step := p.lesson.Steps[p.index()]
	return step.Kind == wire.KindPredict && c.Holds(p.lab, step)
}

// library returns the labs that are on offer.
func (c *Course) library() *lab.Library {
	library := *c.Shelves.Library()
	if c.Offers != nil {
		library.Labs = slices.DeleteFunc(slices.Clone(library.Labs), func(l *lab.Lab) bool { return !c.Offers(l.ID) })
	}
	return &library
}

// Enter takes the learner to a lab without asking, at the step that they had reached. It
// changes nothing for one who is there already.
func (c *Course) Enter(ctx context.Context, id string) error {
	c.Begun()
	if p := c.progress(); p.lab != nil && p.lab.ID == id && (!p.isLost || p.isComplete()) {
		return nil
	}
	isDone := slices.ContainsFunc(c.Attempts(), func(a store.Attempt) bool { return a.Lab == id && a.Completed })
	_, err := c.Start(ctx, wire.LabStart{ID: id, Resume: !isDone, Confirm: true})
	return err
}
