package lab

import (
	"slices"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func TestTheBuiltInLabsAreWhole(t *testing.T) {
	shelf := BuiltIn
	shelf.Proven = false
	library := Load(shelf)
	for _, problem := range library.Problems {
		t.Error(problem)
	}
	orders := map[string][]int{}
	for _, l := range library.Labs {
		if orders[l.Track] = append(orders[l.Track], l.Order); l.Order != len(orders[l.Track]) {
			t.Errorf("%s is number %d of its track, and has the order %d", l.ID, len(orders[l.Track]), l.Order)
		}
		if l.Minutes < 5 || l.Minutes > 20 {
			t.Errorf("%s takes %d minutes", l.ID, l.Minutes)
		}
		for _, lesson := range l.Lessons {
			for what, has := range map[string]func(*Step) bool{
				"prediction":         func(s *Step) bool { return s.Kind == wire.KindPredict },
				"place to look":      func(s *Step) bool { return len(s.Look) > 0 },
				"fact for a debrief": func(s *Step) bool { return len(s.Facts) > 0 },
			} {
				if !slices.ContainsFunc(lesson.Steps, has) {
					t.Errorf("%s %s has no %s", l.ID, lesson.Case, what)
				}
			}
		}
	}
	for track, count := range map[string]int{"apply": 6, "front-door": 10, "etcd": 7, "pending": 7, "nodes": 6, "outages": 4, otherTrack: 0} {
		if len(orders[track]) != count {
			t.Errorf("the track %s has %d labs, not %d", track, len(orders[track]), count)
		}
	}
}
