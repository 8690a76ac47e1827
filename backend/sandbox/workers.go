package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// lastWords is how long a worker that is being removed tries to tell the API server.
const lastWords = 3 * time.Second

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
		s.fleet.get(size.Name).agent.Resize(s.capacity(resized))
		return nil
	})
	return describe(resized), err
}

// removeWorker ends the machine. Its Node is the cloud controller's to delete.
func (s *sandbox) removeWorker(ctx context.Context, m wire.Machine) (wire.Machine, error) {
	return m, s.changeWorkers(func(workers []controlplane.Worker) ([]controlplane.Worker, error) {
		i, err := indexOfWorker(workers, m.Name)
		if err != nil {
			return nil, err
		}
		return slices.Delete(workers, i, i+1), nil
	}, func() error {
		s.fleet.get(m.Name).powerOff()
		s.fleet.set(m.Name, nil)
		if err := s.reportShutdown(ctx, m.Name); err != nil {
			klog.ErrorS(err, "The node will be found missing after its grace period", "node", m.Name)
		}
		return nil
	})
}

// reportShutdown posts what a kubelet does when its machine shuts down in order.
func (s *sandbox) reportShutdown(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	client, err := kubernetes.NewForConfig(s.plane.REST(name))
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Nodes().PatchStatus(ctx, name, fmt.Appendf(nil,
		`{"status":{"conditions":[{"type":"Ready","status":"False","reason":"KubeletNotReady","message":"node is shutting down","lastTransitionTime":%q}]}}`,
		metav1.Now().UTC().Format(time.RFC3339)))
	return err
}
