package sandbox

import (
	"cmp"
	"net/http"
	"strings"

	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

// noteError keeps the latest thing that went wrong, for an instructor's desk.
func (s *sandbox) noteError(e *wire.Event) {
	// A controller that loses a race tries again, and nobody needs help with that.
	isRoutine := e.Code == http.StatusConflict && e.Component != wire.ComponentClient
	if !e.Background && !isRoutine && (e.Outcome == wire.OutcomeRefused || e.Outcome == wire.OutcomeFailed) {
		text := strings.TrimSpace(cmp.Or(e.Message, e.Summary))
		if e.Object != nil && !strings.Contains(text, e.Object.Name) {
			text = e.Object.Name + ": " + text
		}
		s.lastError.Store(&wire.Activity{Error: text, ErrorAt: e.Time})
	}
}

func (s *sandbox) activity(*http.Request) (activity wire.Activity, _ error) {
	if last := s.lastError.Load(); last != nil {
		activity = *last
	}
	for _, f := range s.faults.InForce() {
		activity.Faults = append(activity.Faults, fault.Title(f)+map[bool]string{true: " (hidden)"}[f.Hidden])
	}
	return activity, nil
}
