// Package class is the classroom: who may join, what the instructor sees, and what
// the instructor can do to the seats of a hall.
package class

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

const (
	// MaxLearners bounds one class, and MaxClasses a server.
	MaxLearners, MaxClasses = 500, 100
	// warmFor is how long after a change of plan sandboxes are kept for those who are expected.
	warmFor = time.Hour
)

var errNoClass = errors.New("there is no such class; it may have ended")

// School is the classes of one hall. It is safe for concurrent use.
type School struct {
	// Address is the server's, as learners open it.
	Address string
	// Classes are in the order in which they were made.
	Classes latest.Value[[]store.Class]

	hall *hall.Hall
	// changing is held while a class or its list of seats changes.
	changing sync.Mutex
	activity activities
}

// New loads the classes of a hall that has not been opened, and gives it their rules.
func New(h *hall.Hall, address string) (*School, error) {
	s := &School{Address: address, hall: h}
	classes, err := h.Store.Classes()
	s.Classes.Set(classes)
	h.Rules, h.Expected = s.rules, s.expected
	return s, err
}

func (s *School) find(wanted func(store.Class) bool) (store.Class, error) {
	classes, _ := s.Classes.Get()
	if at := slices.IndexFunc(classes, wanted); at >= 0 {
		return classes[at], nil
	}
	return store.Class{}, errNoClass
}

// Class returns one by its ID.
func (s *School) Class(id string) (store.Class, error) {
	return s.find(func(c store.Class) bool { return c.Plan.ID == id })
}

func (s *School) learners(class string) []*hall.Place {
	return s.hall.Places(func(seat store.Seat) bool { return seat.Class == class && !seat.Presenter })
}

// Presenter returns the instructor's own seat in a class, or nil.
func (s *School) Presenter(class string) *hall.Place {
	for _, p := range s.hall.Places(func(seat store.Seat) bool { return seat.Class == class && seat.Presenter }) {
		return p
	}
	return nil
}

// Plan creates or changes a class.
func (s *School) Plan(plan wire.ClassPlan) (_ wire.ClassPlan, err error) {
	if plan.Name, err = cleanName(plan.Name); err != nil {
		return plan, err
	}
	if plan.Expected < 0 || plan.Expected > MaxLearners {
		return plan, fmt.Errorf("a class has up to %d learners", MaxLearners)
	}
	plan.Labs = slices.Compact(slices.Sorted(slices.Values(plan.Labs)))
	for _, id := range plan.Labs {
		if _, err := s.hall.Shelves.Library().Find(id); err != nil {
			return plan, err
		}
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	class, err := s.Class(plan.ID)
	if classes, _ := s.Classes.Get(); plan.ID == "" && len(classes) >= MaxClasses {
		return plan, fmt.Errorf("a server has up to %d classes; end one first", MaxClasses)
	} else if plan.ID == "" {
		plan.ID, class = strings.ToLower(rand.Text()[:12]), store.Class{Code: newCode(classes), Key: rand.Text()}
	} else if err != nil {
		return plan, err
	}
	if class.Plan, class.Planned = plan, time.Now(); !offers(class, class.Lab) {
		class.Lab = ""
	}
	if err := s.save(class); err != nil {
		return plan, err
	}
	if s.Presenter(plan.ID) == nil {
		_, err := s.hall.Admit(store.Seat{Class: plan.ID, Name: "Presenter", Presenter: true})
		return plan, err
	}
	return plan, nil
}

// save stores a class, and then shows it. The caller holds changing.
func (s *School) save(class store.Class) error {
	if err := s.hall.Store.SaveClass(class); err != nil {
		return err
	}
	s.Classes.Update(func(classes *[]store.Class) {
		*classes = slices.Clone(*classes)
		if at := slices.IndexFunc(*classes, func(c store.Class) bool { return c.Plan.ID == class.Plan.ID }); at >= 0 {
			(*classes)[at] = class
		} else {
			*classes = append(*classes, class)
		}
	})
	return nil
}

func (s *School) change(id string, edit func(*store.Class)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	class, err := s.Class(id)
	if err != nil {
		return err
	}
	edit(&class)
	return s.save(class)
}

// end deletes the class last, so that an end which is cut short can be ordered again.
func (s *School) end(id string) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, p := range s.hall.Places(func(seat store.Seat) bool { return seat.Class == id }) {
		if err := p.Remove(); err != nil {
			return err
		}
	}
	if err := s.hall.Store.DeleteClass(id); err != nil {
		return err
	}
	s.Classes.Update(func(classes *[]store.Class) {
		*classes = slices.DeleteFunc(slices.Clone(*classes), func(c store.Class) bool { return c.Plan.ID == id })
	})
	return nil
}

func offers(class store.Class, id string) bool {
	return len(class.Plan.Labs) == 0 || slices.Contains(class.Plan.Labs, id)
}

func (s *School) rules(p *hall.Place) course.Rules {
	// A seat never changes its class.
	record := sync.OnceValue(p.Record)
	return course.Rules{
		Offers: func(id string) bool {
			class, _ := s.Class(record().Class)
			return record().Presenter || offers(class, id)
		},
		Holds: func(l *lab.Lab, step *lab.Step) bool {
			class, _ := s.Class(record().Class)
			return !record().Presenter && class.Plan.Holding && !slices.Contains(class.Revealed, pollID(l, step))
		},
	}
}

func (s *School) expected() (count int) {
	classes, _ := s.Classes.Get()
	for _, class := range classes {
		if !class.Plan.Locked && time.Since(class.Planned) < warmFor {
			count += max(0, class.Plan.Expected-len(s.learners(class.Plan.ID)))
		}
	}
	return count
}

// Presence returns what a learner is told about their seat.
func (s *School) Presence(p *hall.Place) wire.Presence {
	presence, _ := p.Presence()
	record := p.Record()
	class, _ := s.Class(record.Class)
	presence.Link, presence.Class, presence.Presenting = s.seatLink(record), class.Plan.Name, class.Plan.Presenting
	presence.Held = p.Course.IsHeld()
	return presence
}

func (s *School) seatLink(seat store.Seat) string { return s.Address + "/seat/" + seat.Token }

// JoinLink is the link that needs no code.
func (s *School) JoinLink(class store.Class) string { return s.Address + "/join/" + class.Key }
