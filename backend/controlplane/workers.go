package controlplane

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"controlplane.example/playground/backend/wire"
)

const (
	// MaxWorkers is how many workers a cluster can have.
	MaxWorkers  = 12
	workersFile = "workers.json"
)

// Worker is a worker's entry in the file of workers.
type Worker struct {
	Number int               `json:"number"`
	CPU    resource.Quantity `json:"cpu"`
	Memory resource.Quantity `json:"memory"`
}

// NewWorker returns a worker of the usual size, which is a control-plane node's too.
func NewWorker(number int) Worker {
	return Worker{number, resource.MustParse("2"), resource.MustParse("4Gi")}
}

func firstWorkers() []Worker { return []Worker{NewWorker(1), NewWorker(2), NewWorker(3)} }

// Node returns the worker's name and addresses.
func (w Worker) Node() Node { return newNode("node", w.Number, 20+w.Number, w.Number) }

// Resized returns the worker with the sizes that are set in m.
func (w Worker) Resized(m wire.Machine) (Worker, error) {
	for _, size := range []struct {
		name, given, least, most string
		field                    *resource.Quantity
	}{
		{"cpu", m.CPU, "100m", "128", &w.CPU},
		{"memory", m.Memory, "256Mi", "1Ti", &w.Memory},
	} {
		parsed, err := resource.ParseQuantity(cmp.Or(size.given, size.field.String()))
		if err != nil || parsed.Cmp(resource.MustParse(size.least)) < 0 || parsed.Cmp(resource.MustParse(size.most)) > 0 {
			return w, fmt.Errorf("%s %q is not a quantity from %s to %s", size.name, size.given, size.least, size.most)
		}
		*size.field = parsed
	}
	return w, nil
}

// Workers returns the workers as last saved.
func (p *Plane) Workers() ([]Worker, error) {
	var workers []Worker
	if err := decodeFile(p.path(workersFile), &workers); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(workers, func(w Worker) bool { return w.Number < 1 || w.Number > MaxWorkers }) {
		return nil, fmt.Errorf("%s: each number must be from 1 to %d", p.path(workersFile), MaxWorkers)
	}
	return workers, nil
}

// SaveWorkers replaces the list of workers, and gives each new one a certificate.
func (p *Plane) SaveWorkers(workers []Worker) error {
	for _, w := range workers {
		if err := p.ensure(nodeIdentity(w.Node())); err != nil {
			return err
		}
	}
	return save(p.path(workersFile), encode(workers))
}
