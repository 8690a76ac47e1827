// Package builtin makes the playground's two images, the pause program and the
// demo app, with no registry: it compiles their embedded source for the engine's
// platform and imports the result.
//
// An image is tagged with a hash of its source. It stays in the engine, where every
// playground of the same version finds it, so only the first start needs Go. An
// installation that ships the programs, as [Ship] writes them, needs none.
package builtin

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime/docker/pause"
	"controlplane.example/playground/backend/runtime/docker/progress"
)

const (
	module   = "controlplane.example/playground"
	demoMain = `package main

import (
	"os"

	"` + module + `/backend/demo/app"
)

func main() { os.Exit(app.RunOnHost(os.Args[1:])) }
`
)

// Image holds one static program.
type Image struct {
	// Name is its name in the engine.
	Name string

	program, mainDir string
	source           map[string][]byte
	instructions     []string
	building         chan struct{}
}

// Pause returns the image of a pod's first container.
func Pause() *Image {
	return newImage("pause", pause.Dir+"/program", read(pause.Source, pause.Dir))
}

// Demo returns the image that pods know as [demo.Image].
func Demo() *Image {
	source := read(demo.Source, "backend/demo")
	source["cmd/main.go"] = []byte(demoMain)
	return newImage("demo", "cmd", source, `CMD ["serve"]`)
}

func read(embedded fs.FS, dir string) map[string][]byte {
	source := map[string][]byte{"go.mod": []byte("module " + module + "\n\ngo 1.26.0\n")}
	// Reading an embedded file cannot fail.
	_ = fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			source[path.Join(dir, name)], _ = fs.ReadFile(embedded, name)
		}
		return nil
	})
	return source
}

func newImage(program, mainDir string, source map[string][]byte, instructions ...string) *Image {
	instructions = append([]string{fmt.Sprintf(`ENTRYPOINT ["/%s"]`, program)}, instructions...)
	summary := fmt.Appendf(nil, "%q", instructions)
	for _, name := range slices.Sorted(maps.Keys(source)) {
		summary = fmt.Appendf(summary, "%q%x", name, sha256.Sum256(source[name]))
	}
	sum := sha256.Sum256(summary)
	return &Image{
		Name:    fmt.Sprintf("controlplane-playground/%s:%x", program, sum[:8]),
		program: program, mainDir: mainDir, source: source, instructions: instructions,
		building: make(chan struct{}, 1),
	}
}

// Ensure makes the image unless the engine has it. It asks every time, since a
// user may prune images at any moment.
func (i *Image) Ensure(ctx context.Context, engine *client.Client) error {
	if _, err := engine.ImageInspect(ctx, i.Name); !cerrdefs.IsNotFound(err) {
		return err
	}
	select {
	case i.building <- struct{}{}:
		defer func() { <-i.building }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, err := engine.ImageInspect(ctx, i.Name); !cerrdefs.IsNotFound(err) {
		return err
	}
	if err := i.build(ctx, engine); err != nil {
		return fmt.Errorf("cannot build the playground's %s image: %w", i.program, err)
	}
	return nil
}

func (i *Image) build(ctx context.Context, engine *client.Client) error {
	version, err := engine.ServerVersion(ctx)
	if err != nil {
		return err
	}
	binary, err := i.binary(ctx, version.Arch)
	if err != nil {
		return err
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err = errors.Join(
		files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}),
		files.WriteHeader(&tar.Header{Name: i.program, Mode: 0o755, Size: int64(len(binary))}),
	)
	if _, failed := files.Write(binary); err != nil || failed != nil {
		return errors.Join(err, failed)
	}
	if err := files.Close(); err != nil {
		return err
	}
	report, err := engine.ImageImport(ctx, image.ImportSource{Source: &layer, SourceName: "-"}, i.Name, image.ImportOptions{Changes: i.instructions})
	if err != nil {
		return err
	}
	defer func() { _ = report.Close() }()
	return progress.Follow(report, func(int64, int64) {})
}

// shippedName ties a program to its source and platform, so that no other is mistaken for it.
func (i *Image) shippedName(arch string) string {
	return strings.ReplaceAll(path.Base(i.Name), ":", "-") + "-" + arch
}

// Ship compiles the programs for this processor into dir. A playground in PREFIX/bin
// looks for them in PREFIX/lib/playground.
func Ship(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, i := range []*Image{Pause(), Demo()} {
		binary, err := i.compile(ctx, runtime.GOARCH)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, i.shippedName(runtime.GOARCH)), binary, 0o644)
		}
		if err != nil {
			return fmt.Errorf("cannot build the %s program: %w", i.program, err)
		}
	}
	return nil
}

func (i *Image) binary(ctx context.Context, arch string) ([]byte, error) {
	if own, err := os.Executable(); err == nil {
		if shipped, err := os.ReadFile(filepath.Join(filepath.Dir(own), "..", "lib", "playground", i.shippedName(arch))); err == nil {
			return shipped, nil
		}
	}
	return i.compile(ctx, arch)
}

func (i *Image) compile(ctx context.Context, arch string) ([]byte, error) {
	tool, err := exec.LookPath("go")
	if err != nil {
		return nil, errors.New("it is compiled on first use, and there is no go on PATH: install Go, or start with --runtime sim")
	}
	dir, err := os.MkdirTemp("", "playground-image-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, data := range i.source {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
			return nil, err
		}
	}
	build := exec.CommandContext(ctx, tool, "build", "-ldflags=-s -w", "-o", "program.out", "./"+i.mainDir)
	build.Dir, build.WaitDelay = dir, time.Second
	// GOFLAGS is not left empty, which would let in the flags saved by "go env -w".
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-buildvcs=false", "GOTMPDIR="+dir)
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w: %s", err, bytes.TrimSpace(output))
	}
	return os.ReadFile(filepath.Join(dir, "program.out"))
}
