package container

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/docker/docker/api/types/mount"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

const (
	// freshFor is how long a reading of the free space serves.
	freshFor = 10 * time.Second
	// settleFor is how long a stopped sandbox's last writes may take to show.
	settleFor = time.Second
	// leak is how much further the free space may fall before another sandbox is stopped.
	leak = 32 << 20
)

// space is what the meters say of the file system that all volumes share.
type space struct {
	// probing is held while a meter runs for no sandbox.
	probing sync.Mutex

	mu   sync.Mutex
	free int64
	read time.Time
	used map[*box]int64
	// stopped is when a sandbox was last stopped for the reserve, with freeThen left. It is
	// zero while the reserve is whole.
	stopped  time.Time
	freeThen int64
}

// note takes a reading, and returns the sandbox to stop for the reserve's sake, if any: the
// largest that runs when the reserve is first touched, and the next for as long as it shrinks.
func (s *space) note(of *box, reading inside.Reading, reserve int64) (largest *box) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free, s.read = reading.Free, time.Now()
	if of == nil {
		return nil
	}
	if s.used == nil {
		s.used = map[*box]int64{}
	}
	s.used[of] = reading.Used
	switch {
	case s.free >= reserve:
		s.stopped = time.Time{}
		return nil
	case s.stopped.IsZero():
	case time.Since(s.stopped) < settleFor:
		s.freeThen = s.free
		return nil
	case s.free > s.freeThen-leak:
		return nil
	}
	for b, used := range s.used {
		if largest == nil || used > s.used[largest] {
			largest = b
		}
	}
	delete(s.used, largest)
	s.stopped, s.freeThen = time.Now(), s.free
	return largest
}

func (s *space) forget(b *box) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.used, b)
}

func (s *space) last() (free int64, read time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.free, s.read
}

// isLow reports whether the last reading, however old, was below the reserve.
func (f *fleet) isLow() bool {
	free, read := f.space.last()
	return !read.IsZero() && free < f.Reserve
}

func (f *fleet) lowSpaceError(free int64) error {
	return fmt.Errorf("the server's disk is nearly full: %s are free, and %s must stay so", launcher.Mebibytes(free), launcher.Mebibytes(f.Reserve))
}

// checkSpace fails if the reserve is not whole.
func (f *fleet) checkSpace(ctx context.Context) error {
	f.space.probing.Lock()
	defer f.space.probing.Unlock()
	if _, read := f.space.last(); time.Since(read) > freshFor {
		if err := f.probe(ctx); err != nil {
			return fmt.Errorf("cannot measure the free disk space with the image %s: %w", f.Image, err)
		}
	}
	if free, _ := f.space.last(); free < f.Reserve {
		return f.lowSpaceError(free)
	}
	return nil
}

// probe takes a reading on a nameless volume, which goes with its container.
func (f *fleet) probe(ctx context.Context) error {
	nobody := &box{fleet: f}
	s := nobody.meterSpec(false)
	s.Host.Mounts = []mount.Mount{{Type: mount.TypeVolume, Target: inside.Volume, VolumeOptions: &mount.VolumeOptions{Labels: s.Labels}}}
	m, err := nobody.startMeter(ctx, s)
	if err != nil {
		return err
	}
	defer m.close()
	reading, err := m.read()
	if err == nil {
		f.space.note(nil, reading, f.Reserve)
	}
	return err
}
