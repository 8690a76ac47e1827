package course

import (
	"context"
	"sync"
	"time"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/latest"
)

// reloadPeriod is how often an author's files are looked at. Polling follows an editor
// that replaces a file, and a new folder, which a watch would lose.
const reloadPeriod = 400 * time.Millisecond

// Shelves holds the labs that all courses share. They are read when first needed.
type Shelves struct {
	// Edition counts the changes to their files.
	Edition latest.Value[int]
	own     []lab.Shelf

	mu      sync.Mutex
	library *lab.Library
}

// NewShelves returns the built-in labs, with those of an author's shelves.
func NewShelves(own ...lab.Shelf) *Shelves { return &Shelves{own: own} }

// Library returns the labs as their files now stand.
func (s *Shelves) Library() *lab.Library {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.library == nil {
		s.library = lab.Load(append([]lab.Shelf{lab.BuiltIn}, s.own...)...)
	}
	return s.library
}

// Watch follows the author's files until ctx ends. It tells of their problems now and
// after each change.
func (s *Shelves) Watch(ctx context.Context, tell func(problem string)) {
	for last := ""; len(s.own) > 0; {
		stamp := "\n"
		for _, shelf := range s.own {
			stamp += shelf.Stamp()
		}
		if stamp != last {
			s.mu.Lock()
			last, s.library = stamp, nil
			s.mu.Unlock()
			for _, problem := range s.Library().Problems {
				tell(problem)
			}
			s.Edition.Update(func(edition *int) { *edition++ })
		}
		select {
		case <-time.After(reloadPeriod):
		case <-ctx.Done():
			return
		}
	}
}
