package sandbox

import (
	"net/http"
	"runtime/pprof"
	"strings"

	"controlplane.example/playground/backend/wire"
)

func (s *sandbox) diagnostics(r *http.Request) (wire.Diagnostics, error) {
	d := wire.Diagnostics{Goroutines: map[string]int{}, Sandboxes: map[string]int{}}
	for _, name := range s.fleet.names() {
		alive, err := s.engine.Node(name).Relist(r.Context())
		if err != nil {
			return d, err
		}
		d.Sandboxes[name] = len(alive)
	}
	var stacks strings.Builder
	err := pprof.Lookup("goroutine").WriteTo(&stacks, 2)
	for stack := range strings.SplitSeq(stacks.String(), "\n\n") {
		d.Goroutines[origin(stack)]++
	}
	return d, err
}

// origin is the outermost function of a stack that is more than a way to start a goroutine.
func origin(stack string) (function string) {
	for line := range strings.Lines(stack) {
		arguments := strings.LastIndex(line, "(")
		if arguments > 0 && strings.HasSuffix(line, ")\n") && !strings.HasPrefix(line, "sync.") && !strings.Contains(line, "/util/wait.") {
			function = line[:arguments]
		}
	}
	return function
}
