package tap

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"controlplane.example/playground/backend/latest"
)

// Orders is all that the supervisor currently asks of the components. Each is sent
// the whole of it when it starts, and again after every change.
type Orders struct {
	// Name is the component that receives them, such as "etcd-2".
	Name   string     `json:"name"`
	Steps  StepOrders `json:"steps"`
	Faults Faults     `json:"faults"`
}

// StepOrders are the breakpoints.
type StepOrders struct {
	// Hold names the actors and components whose writes wait.
	Hold []string `json:"hold,omitempty"`
	// Release lists the held writes that may go on.
	Release []string `json:"release,omitempty"`
}

// Dispatcher is the supervisor's end of every component's line.
type Dispatcher struct {
	latest.Value[Orders]
	// Present takes the records of a component's present state, and nil when it has ended.
	Present func(name string, record *Record)
	Vitals  Board
}

// Serve keeps one component's orders current and delivers its records, until the
// line ends.
func (d *Dispatcher) Serve(name string, line io.ReadWriter, deliver func(Record)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		for orders := range d.Follow(ctx) {
			orders.Name = name
			if json.NewEncoder(line).Encode(orders) != nil {
				return
			}
		}
	}()
	deliver = d.Vitals.intercept(name, deliver)
	defer d.Present(name, nil)
	Receive(line, func(record Record) {
		if record.Hold != nil || record.Queues != nil {
			d.Present(name, &record)
			record = Record{Dropped: record.Dropped}
		}
		deliver(record)
	})
}

// Line is a component's end of its line.
type Line struct {
	*Sender
	// Orders is empty until the supervisor has spoken, and Briefed closes then.
	Orders  latest.Value[Orders]
	Briefed chan struct{}
}

// Open makes a Line through attach, which copies what the supervisor says to its
// argument and returns where records go.
func Open(attach func(heard io.Writer) (io.Writer, error)) (*Line, error) {
	said, heard := io.Pipe()
	out, err := attach(heard)
	if err != nil {
		return nil, err
	}
	line := &Line{Sender: NewSender(out), Briefed: make(chan struct{})}
	brief := sync.OnceFunc(func() { close(line.Briefed) })
	if out == io.Discard {
		brief()
	}
	go func() {
		for decoder := json.NewDecoder(said); ; brief() {
			var orders Orders
			if decoder.Decode(&orders) != nil {
				_, _ = io.Copy(io.Discard, said)
			}
			line.Orders.Set(orders)
		}
	}()
	return line, nil
}
