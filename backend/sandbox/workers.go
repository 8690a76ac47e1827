package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// changeWorkers saves what change makes of the list, and only then carries it out.
func (s *sandbox) changeWorkers(change func([]controlplane.Worker) ([]controlplane.Worker, error), carryOut func() error) error {
	s.changingWorkers.Lock()
	defer s.changingWorkers.Unlock()
	workers, err := s.plane.Workers()
	if err == nil {
		workers, err = change(workers)
	}
	if err == nil {
		err = s.plane.SaveWorkers(workers)
	}
	if err != nil {
		return err
	}
	s.recorder.Stirred()
	return carryOut()
}

func indexOfWorker(workers []controlplane.Worker, name string) (int, error) {
	var names []string
	for _, w := range workers {
		names = append(names, w.Node().Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("there is no worker %q; the workers are: %s", name, strings.Join(names, ", "))
}

func describe(w controlplane.Worker) wire.Machine {
	return wire.Machine{Name: w.Node().Name, CPU: w.CPU.String(), Memory: w.Memory.String()}
}

// addWorker takes the lowest free number.
func (s *sandbox) addWorker(_ context.Context, size wire.Machine) (wire.Machine, error) {
	added := controlplane.NewWorker(1)
	err := s.changeWorkers(func(workers []controlplane.Worker) (_ []controlplane.Worker, err error) {
		for slices.ContainsFunc(workers, func(w controlplane.Worker) bool { return w.Number == added.Number }) {
			added.Number++
		}
		if added.Number > controlplane.MaxWorkers {
			return nil, fmt.Errorf("a cluster has at most %d workers", controlplane.MaxWorkers)
		}
		added, err = added.Resized(size)
		return append(workers, added), err
	}, func() error { return s.powerOn(added.Node(), s.capacity(added)) })
	return describe(added), err
}

func (s *sandbox) resizeWorker(_ context.Context, size wire.Machine) (wire.Machine, error) {
	var resized controlplane.Worker
	err := s.changeWorkers(func(workers []controlplane.Worker) ([]controlplane.Worker, error) {
		i, err := indexOfWorker(workers, size.Name)
		if err == nil {
			resized, err = workers[i].Resized(size)
			workers[i] = resized
		}
		return workers, err
	}, func() error {
		return s.withMachine(size.Name, func(m *machine) error {
			m.capacity = s.capacity(resized)
			m.agent.Resize(m.capacity)
			return nil
		})
	})
	return describe(resized), err
}

func (s *sandbox) removeWorker(ctx context.Context, m wire.Machine) (wire.Machine, error) {
	return m, s.changeWorkers(func(workers []controlplane.Worker) ([]controlplane.Worker, error) {
		i, err := indexOfWorker(workers, m.Name)
		if err != nil {
			return nil, err
		}
		return slices.Delete(workers, i, i+1), nil
	}, func() error {
		// First, so that a fault on its certificate has nothing left to heal.
		err := s.plane.Forget(m.Name)
		s.dismantle(ctx, m.Name)
		return err
	})
}
