package judge

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"

	"controlplane.example/playground/backend/wire"
)

const (
	// rest is the least time between two looks, and period the most.
	rest, period = 100 * time.Millisecond, 400 * time.Millisecond
	// These begin CEL's errors for a missing field and a missing item, which have no types.
	noField, noItem = "no such key: ", "index out of bounds: "
)

// Follow yields the ruling on a step's checks now and at each change, until they pass or ctx ends.
func (j *Judge) Follow(ctx context.Context, inquiry wire.Inquiry) iter.Seq[wire.Ruling] {
	return func(yield func(wire.Ruling) bool) {
		holding := make([]time.Time, len(inquiry.Checks))
		for told := new(wire.Ruling); ; {
			grown := j.world.Log.Grown()
			var componentNews <-chan struct{}
			ruling := wire.Ruling{Passed: true}
			j.looking(ctx, inquiry.Let, func(l *look) {
				for i, check := range inquiry.Checks {
					verdict := l.rule(check, &holding[i])
					ruling.Verdicts = append(ruling.Verdicts, verdict)
					ruling.Passed = ruling.Passed && verdict.State == wire.CheckPassed
					ruling.Refuted = ruling.Refuted || verdict.State == wire.CheckNotYet && holding[i].IsZero()
				}
				componentNews = l.componentNews
			})
			if ctx.Err() != nil || !reflect.DeepEqual(&ruling, told) && !yield(ruling) || ruling.Passed {
				return
			}
			told = &ruling
			time.Sleep(rest)
			select {
			case <-grown:
			case <-componentNews:
			case <-time.After(period - rest):
			case <-ctx.Done():
				return
			}
		}
	}
}

// rule judges one check, and keeps in holding since when it has been true.
func (l *look) rule(check wire.Check, holding *time.Time) wire.Verdict {
	verdict := wire.Verdict{Says: check.Says, State: wire.CheckPassed}
	if check.Ever && slices.Contains(l.memory.Met, check.That) {
		return verdict
	}
	value, err := l.evaluate(check.That)
	if err == nil && value.Type() != types.BoolType {
		err = fmt.Errorf("the check gives %s, not true or false", value.Type().TypeName())
	}
	if err != nil || value != types.True {
		*holding = time.Time{}
		switch verdict.State = wire.CheckNotYet; {
		case err == nil || isMissing(err) || isAbsent(err):
			verdict.Sees = l.sees(check.Sees, err)
		default:
			verdict.State, verdict.Sees = wire.CheckUnknown, err.Error()
		}
		return verdict
	}
	if holding.IsZero() {
		*holding = time.Now()
	}
	if time.Since(*holding) < check.For {
		verdict.State, verdict.Sees = wire.CheckNotYet, fmt.Sprintf("It holds now, and must go on holding for %g s.", check.For.Seconds())
	} else if check.Ever {
		l.memory.Met = append(slices.Clone(l.memory.Met), check.That)
		l.keep(l.memory)
	}
	return verdict
}

func isMissing(err error) bool {
	return strings.HasPrefix(err.Error(), noField) || strings.HasPrefix(err.Error(), noItem)
}

// sees fills a check's account of what it sees. Failing that, it names an object that is missing.
func (l *look) sees(text string, cause error) string {
	whole := text != ""
	text = Fill(text, func(expression string) string {
		value, err := l.evaluate(expression)
		if err == nil {
			return words(value)
		}
		if whole = false; !isAbsent(cause) {
			cause = err
		}
		return ""
	})
	switch {
	case whole:
		return text
	case isAbsent(cause):
		return cause.Error()
	}
	return ""
}
