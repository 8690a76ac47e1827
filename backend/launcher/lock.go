package launcher

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"time"
)

const (
	// Patience bounds each piece of work on a sandbox, for callers that bring no context.
	Patience = 2 * time.Minute
	// JoinPatience is how long a sandbox that runs already has to answer.
	JoinPatience = 20 * time.Second
	// StopGrace is how long a supervisor has to save its pods' volumes. etcd needs none.
	StopGrace = 3 * time.Second
)

// ValidID matches a sandbox's ID.
var ValidID = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

// Lock lets one piece of work at a time at a sandbox, and none at one whose ID is not valid.
type Lock struct{ sync.Mutex }

// Hold waits for the lock.
func (l *Lock) Hold(id string) (release func(), _ error) {
	if !ValidID.MatchString(id) {
		return nil, fmt.Errorf("%q cannot name a sandbox: use up to 32 lower-case letters and digits", id)
	}
	l.Lock()
	return l.Unlock, nil
}

// Alone holds the lock for work, whose context ends after [Patience].
func (l *Lock) Alone(id string, work func(context.Context) error) error {
	release, err := l.Hold(id)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return work(ctx)
}
