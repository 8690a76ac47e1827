package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/node/pod"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/runtime/remote"
	"controlplane.example/playground/backend/runtime/sim"
)

// sweepTimeout bounds the removal of what an earlier run left in an engine.
const sweepTimeout = time.Minute

func (s *sandbox) runtimeName() string {
	if s.DockerHost != "" || s.Broker != "" {
		return "docker"
	}
	return "sim"
}

// podsPerNode lets the scheduler, not the engine's cap on containers, be the first
// to say that three workers are full.
func (s *sandbox) podsPerNode() int64 {
	if s.runtimeName() == "docker" {
		return docker.MaxContainers / 3
	}
	return 110
}

func archiveDir(dir string) string { return filepath.Join(clusterDir(dir), "volumes") }

// tenancy says under which name a sandbox may have containers in which engine. Its
// file exists from before the first is made until the last is known to be gone.
type tenancy struct {
	Host string `json:"host"`
	Salt string `json:"salt"`
	// Wiped is true when what is left there belongs to a cluster that was reset.
	Wiped bool `json:"wiped,omitempty"`
}

func tenancyFile(dir string) string { return filepath.Join(dir, "docker.json") }

func readTenancy(dir string) (t tenancy, found bool) {
	text, err := os.ReadFile(tenancyFile(dir))
	found = err == nil && json.Unmarshal(text, &t) == nil
	return t, found
}

func (t tenancy) write(dir string) error {
	text, _ := json.Marshal(t)
	return renameio.WriteFile(tenancyFile(dir), text, 0o600, renameio.WithTempDir(dir))
}

// config mixes the directory in, so that a copy of a sandbox never sweeps the original.
func (t tenancy) config(dir string) docker.Config {
	return docker.Config{Host: t.Host, Instance: fmt.Sprintf("%.6x", sha256.Sum256([]byte(t.Salt+dir))), ArchiveDir: archiveDir(dir)}
}

// awaitBroker leaves the stores, and what a crash left, to the server.
func (s *sandbox) awaitBroker() error {
	listener, err := net.Listen("unix", s.Broker)
	if err != nil {
		return err
	}
	engine := remote.New()
	go engine.Listen(listener)
	s.engine = engine
	s.own(engine)
	// A supervisor that stops is soon killed, so it waits only for the containers' short grace.
	context.AfterFunc(s.ctx, func() { time.AfterFunc(2*pod.ShutdownGrace, func() { _ = engine.Close() }) })
	return nil
}

func (s *sandbox) startEngine() error {
	if s.Broker != "" {
		return s.awaitBroker()
	}
	t, crashed := readTenancy(s.Dir)
	if t.Wiped {
		_ = sweep(s.Dir)
		t = tenancy{}
	} else if crashed && t.Host != s.DockerHost {
		// An engine that opens and closes archives the stores and removes the rest.
		left, err := docker.New(s.ctx, t.config(s.Dir))
		if err == nil {
			err = tenant{left, s.Dir}.Close()
		}
		if err != nil {
			klog.ErrorS(err, "Cannot clean up in the engine that the last run used", "host", t.Host)
		}
	}
	if s.DockerHost == "" {
		s.engine = sim.New(archiveDir(s.Dir))
		s.own(s.engine)
		return nil
	}
	t.Host, t.Salt = s.DockerHost, cmp.Or(t.Salt, rand.Text())
	err := t.write(s.Dir)
	if err != nil {
		return err
	}
	if s.engine, err = docker.New(s.ctx, t.config(s.Dir)); err == nil {
		s.own(tenant{s.engine, s.Dir})
	}
	return err
}

// tenant ends the tenancy with an engine that closes cleanly.
type tenant struct {
	engine io.Closer
	dir    string
}

func (t tenant) Close() error {
	if err := t.engine.Close(); err != nil {
		return err
	}
	return os.Remove(tenancyFile(t.dir))
}

// sweep removes what a crash left in an engine, volumes and all. If the engine is
// out of reach that is left to the next start.
func sweep(dir string) error {
	t, crashed := readTenancy(dir)
	if !crashed {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), sweepTimeout)
	defer cancel()
	if t.Wiped = docker.Sweep(ctx, t.config(dir)) != nil; t.Wiped {
		return t.write(dir)
	}
	return os.Remove(tenancyFile(dir))
}
