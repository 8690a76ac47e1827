package testbed

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// noBase is the exit code of .ci/image on a machine that cannot make the base.
const noBase = 3

var makeImage = sync.OnceValues(func() ([]byte, error) {
	return exec.Command(filepath.Join(Root, ".ci", "image"), Binary).Output()
})

// Image returns the image of docker/Dockerfile with [Binary] in it, in the engine
// of [NeedDocker]. It skips the test if there is no engine, or no way to make the base.
func Image(t testing.TB) string {
	t.Helper()
	NeedDocker(t)
	Need(t, "docker")
	noteSources()
	name, err := makeImage()
	if failed := new(exec.ExitError); errors.As(err, &failed) && failed.ExitCode() == noBase {
		Skip(t, strings.TrimSpace(string(failed.Stderr)))
	} else if err != nil {
		t.Fatalf(".ci/image: %v\n%s", err, failed.Stderr)
	}
	return strings.TrimSpace(string(name))
}
