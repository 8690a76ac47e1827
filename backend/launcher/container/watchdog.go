package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	containers "github.com/docker/docker/api/types/container"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

const (
	// roundEvery is how often the watchdog looks for sandboxes without a meter.
	roundEvery = 2 * time.Second
	// silence is how long a meter may take over one reading.
	silence = time.Minute
	// mostFailures is how many meters in a row may die beside a sandbox that runs.
	mostFailures = 3
)

var errUnmeasurable = errors.New("the sandbox was stopped because its files could not be measured")

func (f *fleet) overLimitError() error {
	return fmt.Errorf("the sandbox was stopped because its files went over its disk limit of %s. "+
		"Reset the cluster to get it back; if that frees too little, the largest files and checkpoints are deleted too", launcher.Mebibytes(f.Disk))
}

// Run is the disk watchdog. Each sandbox that runs has a meter beside it, joined or not.
func (f *fleet) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	var watched sync.Map
	for ctx.Err() == nil {
		running, err := f.running(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("Cannot list the sandboxes to measure their disks", "error", err)
		}
		for b, runs := range f.due(running) {
			if _, already := watched.LoadOrStore(b, nil); !already {
				watching.Go(func() {
					defer watched.Delete(b)
					b.watch(ctx, runs)
				})
			}
		}
		select {
		case <-ctx.Done():
		case <-f.launched:
		case <-time.After(roundEvery):
		}
	}
}

// due returns the sandboxes to measure, and whether each runs.
func (f *fleet) due(running []string) map[*box]bool {
	due := map[*box]bool{}
	for _, id := range running {
		due[f.box(id)] = true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range f.boxes {
		if !due[b] && b.unmeasured.Load() {
			due[b] = false
		}
	}
	return due
}

// watch judges a sandbox's readings until it stops. Of one that has, it takes one.
func (b *box) watch(ctx context.Context, runs bool) {
	defer b.space.forget(b)
	// Another runtime's processes are not the host kernel's to show.
	amongProcesses := runs && b.Runtime == ""
	m, err := b.meterIfPresent(ctx, amongProcesses)
	if err != nil && amongProcesses && ctx.Err() == nil {
		// It has just stopped, or the engine's default runtime is another.
		amongProcesses = false
		m, err = b.meterIfPresent(ctx, false)
	}
	if err != nil {
		if b.runs(ctx) {
			slog.Warn("Cannot measure a sandbox's disk", "sandbox", b.id, "error", err)
		}
		return
	}
	defer m.close()
	for {
		reading, err := m.read()
		if err != nil {
			// A meter also ends with its sandbox, so one failure says little.
			if b.runs(ctx) && (b.failures.Add(1) >= mostFailures || errors.Is(err, errUnmeasurable)) {
				b.failures.Store(0)
				b.sentence(ctx, errUnmeasurable)
			}
			return
		}
		b.failures.Store(0)
		if !b.judge(ctx, m, reading) || !runs || !amongProcesses && !b.runs(ctx) {
			return
		}
	}
}

func (b *box) runs(ctx context.Context) bool {
	found, err := b.engine.ContainerInspect(ctx, b.name(roleSandbox))
	return err == nil && found.State.Running
}

// judge acts on a reading, and reports whether the meter is still of use.
func (b *box) judge(ctx context.Context, m *meter, reading inside.Reading) bool {
	b.metering.Lock()
	defer b.metering.Unlock()
	if m != b.meter {
		return false
	}
	b.unmeasured.Store(false)
	largest := b.space.note(b, reading, b.Reserve)
	switch {
	case reading.Used > b.Disk:
		b.overLimit.Store(true)
		b.sentence(ctx, b.overLimitError())
		return false
	case largest != nil:
		largest.sentence(ctx, fmt.Errorf("the sandbox was stopped because %w", b.lowSpaceError(reading.Free)))
	}
	return true
}

// sentence kills a sandbox, and has its launch say why.
func (b *box) sentence(ctx context.Context, why error) {
	b.verdict.Store(&why)
	slog.Warn("Stopping a sandbox", "sandbox", b.id, "reason", why)
	if err := b.halt(ctx, b.name(roleSandbox), 0); err != nil && ctx.Err() == nil {
		slog.Error("Cannot stop a sandbox", "sandbox", b.id, "error", err)
	}
}

// meterIfPresent fails for a sandbox that has been removed meanwhile, whose volume it would bring back.
func (b *box) meterIfPresent(ctx context.Context, amongProcesses bool) (_ *meter, err error) {
	b.metering.Lock()
	defer b.metering.Unlock()
	if _, err := b.engine.VolumeInspect(ctx, b.name(roleSandbox)); err != nil {
		return nil, err
	}
	b.meter, err = b.startMeter(ctx, b.meterSpec(amongProcesses))
	return b.meter, err
}

// meter is a container that runs [inside.Meter].
type meter struct {
	pipe  *pipe
	lines *json.Decoder
	// close returns once the container is gone.
	close func()
}

// startMeter returns one whose readings end with ctx.
func (b *box) startMeter(ctx context.Context, s spec) (*meter, error) {
	// An engine goes on with a call that is cancelled, and would leave the container behind.
	starting, cancel := context.WithTimeout(context.WithoutCancel(ctx), launcher.Patience)
	defer cancel()
	container, err := b.create(starting, s)
	if err != nil {
		return nil, err
	}
	p, err := b.start(starting, container, containers.AttachOptions{Stdin: true, Stdout: true})
	if err != nil {
		b.discardAnyway(container)
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { p.Close() })
	return &meter{pipe: p, lines: json.NewDecoder(p), close: func() {
		keep()
		p.Close()
		b.discardAnyway(container)
	}}, nil
}

func (m *meter) read() (reading inside.Reading, _ error) {
	overdue := time.AfterFunc(silence, func() { m.pipe.Close() })
	err := m.lines.Decode(&reading)
	if !overdue.Stop() {
		return reading, errUnmeasurable
	}
	if err != nil {
		m.pipe.Close()
		<-m.pipe.ended
		err = inside.Failure(m.pipe.stderr, "the meter ended")
	}
	return reading, err
}
