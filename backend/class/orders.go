package class

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// orderTimeout bounds the wait for one sandbox, which may never answer.
const orderTimeout = 30 * time.Second

// Carry carries out an order. A seat that it cannot reach holds up no other.
func (s *School) Carry(ctx context.Context, order wire.Order) (wire.Receipt, error) {
	class, err := s.Class(order.Class)
	if err != nil {
		return wire.Receipt{}, err
	}
	act, err := s.action(class, order)
	if err != nil || act == nil {
		return wire.Receipt{}, err
	}
	places := s.learners(order.Class)
	if len(order.Seats) > 0 {
		places = s.hall.Places(func(seat store.Seat) bool { return seat.Class == order.Class && slices.Contains(order.Seats, seat.ID) })
	}
	s.hall.Log.Info("An order is given", "class", order.Class, "kind", order.Kind, "seats", len(places))
	timeout := orderTimeout
	if order.Kind == wire.OrderReset {
		// It may start a whole class at once.
		timeout = seat.ResetTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	failures := make([]error, len(places))
	var acting sync.WaitGroup
	for i, p := range places {
		acting.Go(func() { failures[i] = act(ctx, p) })
	}
	acting.Wait()
	var receipt wire.Receipt
	for i, failure := range failures {
		if errors.Is(failure, context.DeadlineExceeded) {
			failure = fmt.Errorf("no answer within %s; it may still happen", timeout)
		}
		if failure == nil {
			receipt.Done++
		} else {
			receipt.Missed = append(receipt.Missed, fmt.Sprintf("%s: %.300v", places[i].Record().Name, failure))
		}
	}
	return receipt, nil
}

type action func(context.Context, *hall.Place) error

// action does an order's part for the whole class, and returns its part for each seat, if any.
func (s *School) action(class store.Class, order wire.Order) (action, error) {
	switch text := strings.TrimSpace(order.Text); order.Kind {
	case wire.OrderMove:
		found, err := s.hall.Shelves.Library().Find(order.Lab)
		if err != nil {
			return nil, err
		}
		move := update(func(seat *store.Seat) {
			seat.Assigned = order.Lab
			seat.Tell("Your instructor has moved you to the lab “" + found.Title + "”.")
		})
		return move, s.change(order.Class, func(c *store.Class) {
			if !offers(*c, order.Lab) {
				c.Plan.Labs = append(slices.Clone(c.Plan.Labs), order.Lab)
			}
			if len(order.Seats) == 0 {
				c.Lab = order.Lab
			}
		})
	case wire.OrderBreak:
		if order.Fault == nil {
			return nil, errors.New("choose a fault")
		}
		return post("/break", order.Fault), nil
	case wire.OrderUnhide:
		return post("/site/reveal", struct{}{}), nil
	case wire.OrderHeal:
		return post("/heal/all", wire.Healing{}), nil
	case wire.OrderTell:
		if text == "" || utf8.RuneCountInString(text) > wire.MaxNotice {
			return nil, fmt.Errorf("a message has 1 to %d characters", wire.MaxNotice)
		}
		return update(func(seat *store.Seat) { seat.Tell(text) }), nil
	case wire.OrderLowerHand:
		return update(func(seat *store.Seat) { seat.Hand = time.Time{} }), nil
	case wire.OrderReset:
		return reset, nil
	case wire.OrderRemove:
		if len(order.Seats) == 0 {
			return nil, errors.New("name the seats to remove")
		}
		return func(_ context.Context, p *hall.Place) error {
			if p.Record().Presenter {
				return errors.New("this seat ends with the class")
			}
			return p.Remove()
		}, nil
	case wire.OrderReveal:
		if !slices.ContainsFunc(s.polls(class), func(poll wire.Poll) bool { return poll.ID == order.Poll }) {
			return nil, errors.New("nobody has reached that prediction")
		}
		return nil, s.change(order.Class, func(c *store.Class) {
			c.Revealed = slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(c.Revealed), order.Poll))))
		})
	case wire.OrderEnd:
		if name, _ := cleanName(text); name != class.Plan.Name {
			return nil, errors.New("type the name of the class to end it")
		}
		s.hall.Log.Info("A class ends", "class", order.Class)
		return nil, s.end(order.Class)
	}
	return nil, fmt.Errorf("there is no order %.40q", order.Kind)
}

func update(change func(*store.Seat)) action {
	return func(_ context.Context, p *hall.Place) error { return p.Update(change) }
}

func post(path string, request any) action {
	return func(ctx context.Context, p *hall.Place) error {
		state := p.Seat.State()
		if state.Sandbox == nil {
			return state.Absence()
		}
		return state.Sandbox.Post(ctx, path, request, new(struct{}))
	}
}

// reset wakes a seat first.
func reset(ctx context.Context, p *hall.Place) error {
	p.Wake()
	for state := p.Seat.State(); state.IsResting(); state = p.Seat.State() {
		select {
		case <-state.Changed:
		case <-ctx.Done():
			return state.Absence()
		}
	}
	return errors.Join(p.Update(func(seat *store.Seat) {
		seat.Tell("Your instructor has reset your cluster. Your files and progress are kept.")
	}), p.Seat.Reset(ctx, nil))
}

// Faults returns the catalogue of faults. Only a sandbox has it, so the presenter's is asked first.
func (s *School) Faults(ctx context.Context, class string) (kinds []wire.FaultKind, _ error) {
	for _, p := range slices.Insert(s.learners(class), 0, s.Presenter(class)) {
		if p != nil && ask(ctx, p, "/faults", &kinds) == nil {
			return kinds, nil
		}
	}
	return nil, errors.New("no sandbox of this class is awake")
}
