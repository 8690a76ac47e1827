package broker

import (
	"context"
	"fmt"
	"sync"

	"controlplane.example/playground/backend/runtime"
)

// stores is the account of one seat's stores.
type stores struct {
	// changing is held while a store is admitted or removed, and guards mounts.
	changing sync.Mutex
	mounts   map[string]int

	mu sync.Mutex
	// sizes is nil until the host has been asked. A store counts as empty until it is measured.
	sizes map[string]int64
}

func (s *stores) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// loadStores needs the changing lock.
func (s *session) loadStores(ctx context.Context) error {
	account := &s.seat.stores
	if account.mounts != nil {
		return nil
	}
	names, err := s.broker.host.Stores(ctx, s.seat.id)
	if err != nil {
		return err
	}
	account.mounts = map[string]int{}
	account.with(func() {
		account.sizes = map[string]int64{}
		for _, name := range names {
			account.sizes[name] = 0
		}
	})
	return nil
}

// measured takes the sizes of those stores that still exist.
func (s *stores) measured(sizes map[string]int64) {
	s.with(func() {
		for name := range s.sizes {
			s.sizes[name] = sizes[name]
		}
	})
}

// checkRoom fails if the stores are over a limit.
func (s *stores) checkRoom(limit int64) error {
	var total int64
	s.with(func() { total = sum(s.sizes) })
	return need(total <= limit, "this seat's persistent and hostPath volumes hold more than the %d MiB that the server allows; delete a claim, or reset the cluster", limit>>20)
}

func storesOf(volumes []runtime.Volume) (names []string) {
	for _, v := range volumes {
		if v.Store != "" {
			names = append(names, v.Store)
		}
	}
	return names
}

// mountStores counts a pod's stores before the engine makes them.
func (s *session) mountStores(ctx context.Context, names []string) (unmount func(), err error) {
	if len(names) == 0 {
		return func() {}, nil
	}
	account := &s.seat.stores
	account.changing.Lock()
	defer account.changing.Unlock()
	if err = s.loadStores(ctx); err == nil {
		err = account.checkRoom(s.broker.limits.Disk)
	}
	if err == nil {
		err = account.add(names)
	}
	if err != nil {
		return nil, err
	}
	count := func(change int) {
		for _, name := range names {
			if account.mounts[name] += change; account.mounts[name] == 0 {
				delete(account.mounts, name)
			}
		}
	}
	count(1)
	return func() {
		account.changing.Lock()
		defer account.changing.Unlock()
		count(-1)
	}, nil
}

// add adds all or none.
func (s *stores) add(names []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := map[string]bool{}
	for _, name := range names {
		if _, known := s.sizes[name]; !known {
			added[name] = true
		}
	}
	if len(added) > 0 && len(s.sizes)+len(added) > maxStores {
		return fmt.Errorf("a seat on this server may have %d persistent and hostPath volumes", maxStores)
	}
	for name := range added {
		s.sizes[name] = 0
	}
	return nil
}

func (s *session) removeStore(ctx context.Context, name string) error {
	if err := label("store", name); err != nil {
		return err
	}
	account := &s.seat.stores
	account.changing.Lock()
	defer account.changing.Unlock()
	if err := s.loadStores(ctx); err != nil {
		return err
	}
	known := false
	if account.with(func() { _, known = account.sizes[name] }); !known {
		return nil
	}
	if account.mounts[name] > 0 {
		return fmt.Errorf("a pod still has the store %s", name)
	}
	err := s.engine.RemoveStore(ctx, name)
	if err == nil {
		account.with(func() { delete(account.sizes, name) })
	}
	return err
}
