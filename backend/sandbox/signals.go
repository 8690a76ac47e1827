package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/signals"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// shortestWindow is the least history that may be asked for.
const shortestWindow = 10 * time.Second

func (s *sandbox) startSignals() error {
	history := signals.New(signals.Limits{Relist: node.PLEGThreshold, ProxySync: podnet.SyncPeriod})
	s.signals = history
	s.running.Go(func() {
		var cursor trace.Cursor
		for {
			// Half a period after the components report, so that a busy one is not missed.
			moment := time.Now().Round(signals.Period)
			select {
			case <-s.ctx.Done():
				return
			case <-time.After(time.Until(moment.Add(signals.Period / 2))):
				history.Add(s.measure(moment))
				s.markFaults(history, &cursor)
			}
		}
	})
	s.mux.HandleFunc("GET /signals", query(func(r *http.Request) (wire.Signals, error) {
		text := cmp.Or(r.URL.Query().Get("window"), "5m")
		span, err := time.ParseDuration(text)
		if err != nil || span < shortestWindow || span > signals.Retained {
			return wire.Signals{}, fmt.Errorf("the window %.40q is not a time from 10s to 1h, such as 5m", text)
		}
		return history.Window(time.Now(), span, s.faults.Active()), nil
	}))
	return nil
}

func (s *sandbox) measure(at time.Time) signals.Moment {
	m := signals.Moment{Time: at}
	reports, _ := s.orders.Vitals.Metrics.Get()
	for _, c := range s.plane.Components() {
		component := signals.Component{Name: c.Name, Program: c.Program}
		if report := reports[c.Name]; !report.Time.Before(at) {
			component.Vitals = &report
		}
		m.Components = append(m.Components, component)
	}
	for _, machine := range s.fleet.all() {
		n, outage := signals.Node{Name: machine.Name}, machine.outage()
		if outage == "" {
			n.Relist = new(machine.agent.RelistTime())
		}
		if outage != "PoweredOff" {
			n.ProxySync = new(s.network.ProxySyncTime(machine.Address))
		}
		m.Nodes = append(m.Nodes, n)
	}
	if counts, running := s.traffic.Ever(); running {
		m.Traffic = &counts
	}
	return m
}

// markFaults reads the trace as well, for faults that were over between two samples.
func (s *sandbox) markFaults(history *signals.History, cursor *trace.Cursor) {
	for _, f := range s.faults.Active() {
		history.Mark(f, time.Now())
	}
	for entries, _ := s.recorder.Log.Read(cursor); len(entries) > 0; entries, _ = s.recorder.Log.Read(cursor) {
		for _, entry := range entries {
			var e wire.Event
			switch {
			case !bytes.Contains(entry.Event, []byte(`"fault":{`)) || json.Unmarshal(entry.Event, &e) != nil || e.Fault == nil:
			case e.Fault.Healed:
				history.Mark(*e.Fault, e.Time)
			default:
				history.Mark(*e.Fault, e.Fault.Since)
			}
		}
	}
}
