package broker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// measureEvery is the least pause between measurements. After a slow one the pause is as long as it was.
const measureEvery = 5 * time.Second

// eviction is why a pod was ended for its disk.
type eviction struct{ error }

// Run holds the seats to their disk limits, and clears away pods that a killed server left
// to a sandbox which no longer runs.
func (b *Broker) Run(ctx context.Context) {
	for due := true; ; {
		began := time.Now()
		if due = b.mayHaveWritten() || due; due {
			err := b.Measure(ctx)
			if due = err != nil; due && ctx.Err() == nil {
				slog.Warn("Cannot measure the pods' disks", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(measureEvery, time.Since(began))):
		}
	}
}

func (b *Broker) allSeats() []*seat {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.seats))
}

// mayHaveWritten reports whether any pod has existed since it was last asked.
func (b *Broker) mayHaveWritten() (may bool) {
	for _, seat := range b.allSeats() {
		s := seat.session.Load()
		may = seat.unmeasured.Swap(false) || s != nil && len(s.pods.list()) > 0 || may
	}
	return may
}

// Measure is one round of [Broker.Run], with which it must not overlap.
func (b *Broker) Measure(ctx context.Context) error {
	disks, err := b.host.Measure(ctx)
	if err != nil {
		return err
	}
	for _, seat := range b.allSeats() {
		seat.stores.measured(disks[seat.id].Stores)
		if s := seat.session.Load(); s != nil {
			s.evict(disks[seat.id].Pods)
		}
	}
	var clearing sync.WaitGroup
	defer clearing.Wait()
	for id, disk := range disks {
		if len(disk.Pods) == 0 {
			continue
		}
		if seat := b.idleSeat(id); seat != nil {
			clearing.Go(func() {
				defer seat.busy.Unlock()
				b.withEngine(ctx, id, func(runtime.Engine) {})
			})
		}
	}
	return nil
}

// evict ends the largest pods until the rest fit, and all that have a store if those do not.
func (s *session) evict(sizes map[string]int64) {
	limit, total := s.broker.limits.Disk, sum(sizes)
	noRoom := s.seat.stores.checkRoom(limit)
	pods := s.pods.list()
	slices.SortFunc(pods, func(a, b *pod) int { return cmp.Compare(sizes[b.ID()], sizes[a.ID()]) })
	// Those of earlier rounds have been heard by now, or never will be.
	forget := sync.OnceFunc(s.evicted.Clear)
	for _, p := range pods {
		why := noRoom
		if size := sizes[p.ID()]; total > limit && size > 0 {
			total -= size
			why = fmt.Errorf("the pod was stopped because it had the most files when this seat's pods went over the %d MiB of disk that the server allows", limit>>20)
			forget()
			s.evicted.Store(p.uid, why)
		} else if noRoom == nil || len(storesOf(p.volumes)) == 0 {
			continue
		}
		slog.Warn("Stopping a pod", "sandbox", s.seat.id, "reason", why)
		p.end(eviction{why})
	}
}

func sum(sizes map[string]int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}
