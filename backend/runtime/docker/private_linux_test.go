package docker_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/volume"
	"golang.org/x/sys/unix"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
)

// privateEngine is the directory of an engine that one test may fill and restart.
type privateEngine string

func newPrivateEngine(t *testing.T) privateEngine {
	// An engine for tests is the sign that this machine is set up for them.
	testbed.NeedDocker(t)
	testbed.Need(t, "dockerd")
	testbed.Need(t, "nginx")
	if os.Geteuid() != 0 {
		testbed.Skip(t, "starting a Docker engine needs root")
	}
	// The test's own directory is too long a path for the engine's sockets.
	dir, err := os.MkdirTemp("/tmp", "engine-")
	must(t, err)
	e := privateEngine(dir)
	t.Cleanup(func() {
		e.do(t, "stop")
		must(t, os.RemoveAll(dir))
	})
	e.do(t, "start")
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "docker.sock"))
	return e
}

func (e privateEngine) do(t *testing.T, verb string) {
	t.Helper()
	if output, err := exec.Command("../../../.ci/engine", verb, string(e)).CombinedOutput(); err != nil {
		t.Fatalf("engine %s: %v: %s", verb, err, output)
	}
}

// listen listens on the loopback of the engine's network namespace.
func (e privateEngine) listen(t *testing.T) (listener net.Listener) {
	pid, err := os.ReadFile(filepath.Join(string(e), "pid"))
	must(t, err)
	namespace, err := os.Open(filepath.Join("/proc", string(bytes.TrimSpace(pid)), "ns/net"))
	must(t, err)
	defer func() { _ = namespace.Close() }()
	done := make(chan error)
	go func() {
		// The thread stays locked, and so ends with this goroutine.
		goruntime.LockOSThread()
		err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			listener, err = net.Listen("tcp", "127.0.0.1:0")
		}
		done <- err
	}()
	must(t, <-done)
	return listener
}

// registry serves tool:v1, a busybox with a USER and a VOLUME.
func registry(t *testing.T) (_ http.Handler, layerSize int64) {
	program, err := os.ReadFile(testbed.Need(t, "busybox"))
	must(t, err)
	var plain, layer bytes.Buffer
	files, zipper := tar.NewWriter(&plain), gzip.NewWriter(&layer)
	must(t, files.WriteHeader(&tar.Header{Name: "busybox", Mode: 0o755, Size: int64(len(program))}))
	_, err = files.Write(program)
	must(t, errors.Join(err, files.Close()))
	_, err = zipper.Write(plain.Bytes())
	must(t, errors.Join(err, zipper.Close()))

	mux := http.NewServeMux()
	serve := func(kind, mediaType string, data []byte, names ...string) (descriptor string) {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		for _, name := range append(names, digest) {
			mux.HandleFunc("/v2/tool/"+kind+"/"+name, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", mediaType)
				w.Header().Set("Content-Length", strconv.Itoa(len(data)))
				w.Header().Set("Docker-Content-Digest", digest)
				_, _ = w.Write(data)
			})
		}
		return fmt.Sprintf(`{"mediaType":%q,"size":%d,"digest":%q}`, mediaType, len(data), digest)
	}
	const manifestType = "application/vnd.docker.distribution.manifest.v2+json"
	config := fmt.Appendf(nil, `{"architecture":%q,"os":"linux","rootfs":{"type":"layers","diff_ids":["sha256:%x"]},
		"config":{"User":"1234","Volumes":{"/declared":{}},"Cmd":["/busybox","id","-u"]}}`, goruntime.GOARCH, sha256.Sum256(plain.Bytes()))
	serve("manifests", manifestType, fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"config":%s,"layers":[%s]}`, manifestType,
		serve("blobs", "application/vnd.docker.container.image.v1+json", config),
		serve("blobs", "application/vnd.docker.image.rootfs.diff.tar.gzip", layer.Bytes())), "v1")
	mux.HandleFunc("/v2/{$}", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write([]byte(`{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`))
	})
	return mux, int64(layer.Len())
}

func TestOnAPrivateEngine(t *testing.T) {
	private := newPrivateEngine(t)
	client := dockertest.Client(t)

	t.Run("without Go, the first start says what is missing", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		node := open(t, newConfig(t, client.DaemonHost())).Node("node-1")
		_, err := node.RunSandbox(t.Context(), podSpec())
		wantError(t, err, "there is no go on PATH")
		_, err = node.Image(t.Context(), demo.Image)
		wantError(t, err, "there is no go on PATH")
	})

	t.Run("pull", func(t *testing.T) {
		handler, size := registry(t)
		listener, server := private.listen(t), &http.Server{Handler: handler}
		go func() { _ = server.Serve(listener) }()
		defer func() { _ = server.Close() }()
		node, name := open(t, newConfig(t, client.DaemonHost())).Node("node-1"), listener.Addr().String()+"/tool"

		wantError(t, node.PullImage(t.Context(), name+":v2", nil), "manifest unknown")
		var done, total int64
		must(t, node.PullImage(t.Context(), name+":v1", func(d, t int64) { done, total = d, t }))
		if done != size || total != size {
			t.Errorf("the last progress is %d of %d, want all of %d", done, total, size)
		}
		must(t, server.Close())
		wantError(t, node.PullImage(t.Context(), name+":v1", nil), "connection refused")
		if image, err := node.Image(t.Context(), name+":v1"); err != nil || image == nil || image.User != "1234" {
			t.Fatalf("the image is %+v, %v", image, err)
		}

		sandbox, err := node.RunSandbox(t.Context(), podSpec())
		must(t, err)
		var output strings.Builder
		start(t, sandbox, runtime.ContainerSpec{Image: name + ":v1", Output: &output, Security: runtime.Security{Group: new(int64(7))}}).Wait()
		if output.String() != "1234\n" {
			t.Errorf("the container printed %q", &output)
		}
		must(t, sandbox.Remove(t.Context()))
		if all, err := client.VolumeList(t.Context(), volume.ListOptions{}); err != nil || len(all.Volumes) > 0 {
			t.Errorf("the volumes left are %+v, %v", all.Volumes, err)
		}
	})

	t.Run("a later start needs no Go, and survives the engine's restart", func(t *testing.T) {
		path := os.Getenv("PATH")
		_, err := open(t, newConfig(t, client.DaemonHost())).Node("node-1").Image(t.Context(), demo.Image)
		must(t, err)
		t.Setenv("PATH", t.TempDir())
		engine := open(t, newConfig(t, client.DaemonHost()))
		node := engine.Node("node-1")
		sandbox, err := node.RunSandbox(t.Context(), podSpec())
		must(t, err)
		c := start(t, sandbox, runtime.ContainerSpec{Image: demo.Image + ":latest"})
		t.Setenv("PATH", path)

		private.do(t, "stop")
		private.do(t, "start")
		c.Wait()
		testbed.Eventually(t, func() error {
			ids, err := node.Relist(t.Context())
			return errors.Join(err, none(ids))
		})
		must(t, sandbox.Remove(t.Context()))
		_, c = idlePod(t, engine)
		prints(t, c, "echo recovered", "recovered\n")
	})
}
