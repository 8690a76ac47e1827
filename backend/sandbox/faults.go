package sandbox

import (
	"fmt"
	"net/http"
	"time"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

func (s *sandbox) startFaults() error {
	s.faults.Definitions = s.nodeFaults()
	s.faults.Note = func(f wire.Fault) {
		s.recorder.Stirred()
		s.recorder.Note(wire.Event{
			Time: time.Now(), Stage: wire.StageFault, Outcome: wire.OutcomeOK, Actor: wire.ComponentSupervisor, Component: f.Target, Fault: &f,
			Summary: fmt.Sprintf("%s on %s.", f.Name, f.Target),
		})
		s.statusChanged()
	}
	s.mux.HandleFunc("POST /break", command(s.faults.Break))
	s.mux.HandleFunc("POST /heal", command(s.faults.Heal))
	return nil
}

// peerLinks stands between a member and the proxy through which it calls its peers.
func (s *sandbox) peerLinks(_ controlplane.Component, proxy http.Handler) http.Handler { return proxy }
