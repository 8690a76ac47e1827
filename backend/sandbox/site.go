package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/judge"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// site is the sandbox's side of a lab. The lab itself, and the progress, are the server's.
type site struct {
	// resumed closes once what a lab had in force before a restart is back.
	resumed chan struct{}

	mu     sync.Mutex
	record siteRecord
	// judge is nil while there is no lab.
	judge *judge.Judge
}

// siteRecord lies in the cluster's folder, so it ends with a reset and returns with a checkpoint.
type siteRecord struct {
	Run    string       `json:"run"`
	Step   int          `json:"step"`
	Memory judge.Memory `json:"memory"`
	// Faults and Traffic would otherwise end with the process.
	Faults  []wire.Fault `json:"faults,omitempty"`
	Traffic *wire.Target `json:"traffic,omitempty"`
}

func (s *sandbox) siteFile() string { return filepath.Join(s.plane.Dir, ".lab.json") }

func (s *sandbox) startSite() error {
	s.site.resumed = make(chan struct{})
	if text, err := os.ReadFile(s.siteFile()); !errors.Is(err, fs.ErrNotExist) && (err != nil || kjson.Unmarshal(text, &s.site.record) != nil) {
		// The cluster is then no lab's, and the lab can be rebuilt.
		s.site.record = siteRecord{}
	}
	s.running.Go(s.resumeSite)
	scripts := &scripts{sandbox: s}
	s.own(scripts)
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /site":          query(s.describeSite),
		"GET /site/activity": query(s.activity),
		"POST /site/script":  scripts.serve,
		"POST /site/step":    command(s.beginStep),
		"POST /site/rulings": s.serveRulings,
		"POST /site/open": command(func(_ context.Context, opening wire.SiteOpening) (_ wire.SiteOpening, err error) {
			scripts.Close()
			s.work.stir()
			if opening.Kept, err = s.handOut(opening); err == nil {
				err = s.changeSite(func(r *siteRecord) { *r, s.site.judge = siteRecord{Run: opening.Run, Step: -1}, nil })
			}
			return wire.SiteOpening{Kept: opening.Kept}, err
		}),
		"POST /site/findings": queryByBody(func(ctx context.Context, inquiry wire.Inquiry) ([]wire.Finding, error) {
			s.recorder.Settle(ctx)
			return s.labJudge().Tell(ctx, inquiry), nil
		}),
		"POST /site/reveal": command(func(_ context.Context, none struct{}) (struct{}, error) { return none, s.faults.Reveal() }),
		"POST /site/settle": command(func(ctx context.Context, none struct{}) (struct{}, error) {
			s.recorder.Settle(ctx)
			s.work.awaitCalm()
			return none, s.work.forget()
		}),
	} {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-s.site.resumed:
				handler(w, r)
			case <-r.Context().Done():
			}
		})
	}
	return nil
}

func (s *sandbox) changeSite(change func(*siteRecord)) error {
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	before := s.site.record
	if change(&s.site.record); s.site.record.Run == "" || reflect.DeepEqual(before, s.site.record) {
		return nil
	}
	text, err := json.Marshal(s.site.record)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.siteFile(), text, 0o600)
}

// keepSite is changeSite where nobody waits for the answer.
func (s *sandbox) keepSite(change func(*siteRecord)) {
	if err := s.changeSite(change); err != nil {
		klog.ErrorS(err, "Cannot keep the lab's state")
	}
}

func (s *sandbox) siteNow() siteRecord {
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	return s.site.record
}

// resumeFaults starts again those of a lab's faults that are, or are not, on the
// scheduler or the controller manager. These must not act even for a moment.
func (s *sandbox) resumeFaults(onElected bool) {
	for _, f := range s.siteNow().Faults {
		if slices.Contains(elected, f.Target) == onElected {
			if _, err := s.faults.Break(s.ctx, f); err != nil {
				klog.ErrorS(err, "Cannot resume the lab's fault")
			}
		}
	}
}

func (s *sandbox) resumeSite() {
	if record := s.siteNow(); record.Run != "" {
		select {
		case <-s.boot.done:
		case <-time.After(bootPatience):
		case <-s.ctx.Done():
			return
		}
		if record.Traffic != nil {
			s.traffic.Start(s.ctx, *record.Traffic)
		}
		s.resumeFaults(false)
	}
	close(s.site.resumed)
	for range s.faults.Changes(s.ctx) {
		s.keepSite(func(r *siteRecord) { r.Faults = s.faults.Passing() })
	}
}

func (s *sandbox) describeSite(r *http.Request) (wire.Site, error) {
	s.recorder.Settle(r.Context())
	record := s.siteNow()
	site := wire.Site{Run: record.Run, Step: record.Step, Topology: s.plane.Topology(), Touched: s.isTouched()}
	steps, _ := s.steps.State.Get()
	site.Fresh = s.plane.New && !site.Touched && !s.work.isStirred(terminalKubeconfig(s.Dir)) && len(steps.Breakpoints) == 0
	site.Places = append([]string{wire.ComponentClient, wire.ComponentAPIServer, wire.ComponentEtcd}, componentNames(s.plane.Members())...)
	site.Places = append(site.Places, wire.ComponentScheduler, wire.ComponentControllerManager, wire.ComponentCloud, wire.ComponentNetwork)
	for _, m := range s.fleet.all() {
		site.Places = append(site.Places, m.Name)
	}
	return site, nil
}

// labJudge returns the judge, whose trace starts at the first call.
func (s *sandbox) labJudge() *judge.Judge {
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	if s.site.judge == nil {
		s.site.judge = judge.New(s.labWorld(), s.site.record.Memory, func(m judge.Memory) { s.keepSite(func(r *siteRecord) { r.Memory = m }) })
	}
	return s.site.judge
}

func (s *sandbox) beginStep(ctx context.Context, step wire.SiteStep) (wire.SiteStep, error) {
	if step.Step < 0 {
		// A set-up follows, whose writes step mode would hold.
		s.steps.Set(nil, time.Now())
	} else {
		s.recorder.Settle(ctx)
		s.recorder.InLab()
		if err := s.labJudge().Begin(ctx, step); err != nil {
			return step, err
		}
	}
	return step, s.changeSite(func(r *siteRecord) { r.Step = step.Step })
}

func (s *sandbox) serveRulings(w http.ResponseWriter, r *http.Request) {
	var inquiry wire.Inquiry
	if !stream.Take(w, r, &inquiry) {
		return
	}
	lines := json.NewEncoder(stream.Flushing(w))
	for ruling := range s.labJudge().Follow(r.Context(), inquiry) {
		if lines.Encode(ruling) != nil {
			return
		}
	}
}
