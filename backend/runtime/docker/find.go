package docker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"
)

// Variables are the environment variables that this package reads, itself or
// through the Go toolchain.
var Variables = []string{
	"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY",
	"HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME",
	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOENV", "GOTOOLCHAIN",
}

// Find returns the address of the engine that the docker command would use: that
// of DOCKER_HOST, else of the current context, else the default socket. It fails
// within two seconds unless a usable engine answers there.
func Find(ctx context.Context) (host string, err error) {
	if host, err = configuredHost(); err != nil {
		return "", err
	}
	engine, err := connect(host)
	if err != nil {
		return "", err
	}
	defer func() { _ = engine.Close() }()
	if err := ping(ctx, engine, 2*time.Second); err != nil {
		return "", err
	}
	return host, nil
}

func configuredHost() (string, error) {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return host, nil
	}
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	var config struct{ CurrentContext string }
	// The docker command also carries on without a config that it cannot read.
	_ = readJSON(filepath.Join(dir, "config.json"), &config)
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext, "default")
	if name == "default" {
		return client.DefaultDockerHost, nil
	}
	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := readJSON(filepath.Join(dir, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte(name))), "meta.json"), &meta); err != nil {
		return "", fmt.Errorf("cannot read the Docker context %q: %w", name, err)
	}
	return cmp.Or(meta.Endpoints.Docker.Host, client.DefaultDockerHost), nil
}

func readJSON(name string, into any) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// Client returns a client of the engine at host, without calling it.
func Client(host string) (*client.Client, error) { return connect(host) }

// Ping says why an engine cannot be used, if so.
func Ping(ctx context.Context, engine *client.Client) error { return ping(ctx, engine, pingTimeout) }

func connect(host string) (*client.Client, error) {
	options := []client.Opt{client.WithHost(host), client.WithAPIVersionNegotiation()}
	if strings.HasPrefix(host, "tcp://") {
		options = append([]client.Opt{client.WithTLSClientConfigFromEnv()}, options...)
	} else if !strings.HasPrefix(host, "unix://") {
		return nil, fmt.Errorf("cannot use the Docker engine at %q: the address must begin with unix:// or tcp://", host)
	}
	return client.NewClientWithOpts(options...)
}

func ping(ctx context.Context, engine *client.Client, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := engine.Ping(ctx)
	host := engine.DaemonHost()
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("this user may not use the Docker engine at %s: permission denied", host)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the Docker engine at %s did not answer within %s", host, timeout)
	case client.IsErrConnectionFailed(err):
		return fmt.Errorf("no Docker engine answers at %s", host)
	case err != nil:
		return fmt.Errorf("the Docker engine at %s does not work: %w", host, err)
	case answer.APIVersion == "":
		return fmt.Errorf("what answers at %s is not a Docker engine", host)
	case answer.OSType != "linux":
		return fmt.Errorf("the Docker engine at %s runs %s containers, and Linux ones are needed", host, answer.OSType)
	case versions.LessThan(answer.APIVersion, "1.41"):
		return fmt.Errorf("the Docker engine at %s is older than 20.10", host)
	}
	return nil
}
