package sim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/runtime"
)

// TestTranscripts plays each file of testdata in a container of its own, in /tmp.
// A command follows "$ " and goes on after "> ". Each runs in a new shell, and the
// lines below it are what it must print: see [started.run] and [fits].
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			must(t, err)
			spec := script("echo ready; sleep infinity")
			ready := "ready"
			if filepath.Base(file) == "nginx.txt" {
				spec, ready = runtime.ContainerSpec{Image: "nginx:1.27.3"}, "start worker processes"
			}
			spec.WorkingDir = "/tmp"
			c := newPod(t).start(spec)
			c.log.await(t, ready)
			for _, step := range strings.Split("\n"+strings.TrimSuffix(string(text), "\n"), "\n$ ")[1:] {
				command, want, _ := strings.Cut(step+"\n", "\n")
				for strings.HasPrefix(want, "> ") {
					var more string
					more, want, _ = strings.Cut(want[2:], "\n")
					command += "\n" + more
				}
				c.prints(command, want)
			}
		})
	}
}
