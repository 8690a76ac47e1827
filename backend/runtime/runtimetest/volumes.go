package runtimetest

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"controlplane.example/playground/backend/runtime"
)

func (f *fixture) podWith(volumes ...runtime.Volume) *pod {
	f.Helper()
	return f.pod(runtime.SandboxSpec{Volumes: volumes})
}

func file(text string) runtime.File { return runtime.File{Data: []byte(text), Mode: 0o644} }

func emptyVolume(f *fixture) {
	volume, mount := runtime.Volume{Name: "scratch"}, runtime.Mount{Volume: "scratch", Path: "/data"}
	p := f.podWith(volume)
	f.equal("what shows of the image below", p.run(shell("ls /var", runtime.Mount{Volume: "scratch", Path: "/var"})), "")
	writer := shell("echo shared > /data/index.html", mount)
	writer.Security.User = new(int64(1000))
	p.run(writer)

	reader := p.start(runtime.ContainerSpec{Image: "nginx", Mounts: []runtime.Mount{{Volume: "scratch", Path: "/usr/share/nginx/html", ReadOnly: true}}})
	f.contains("page", p.get(peerIP, 80), "\r\n\r\nshared\n")
	reader.fails("touch /usr/share/nginx/html/file", "read-only file system")

	p.remove()
	f.equal("another pod's volume", f.podWith(volume).run(shell("ls /data", mount)), "")
}

func projectedVolume(f *fixture) {
	p := f.podWith(runtime.Volume{Name: "config", Projected: true})
	must(f.T, p.WriteVolume(f.ctx, "config", map[string]runtime.File{
		"color": file("red"), "gone": file(""), "deep/key": {Data: []byte("secret"), Mode: 0o400},
	}))
	c := p.start(idle(runtime.Mount{Volume: "config", Path: "/etc/config"}))
	c.prints("cd /etc/config; ls; cat color deep/key ..data/color", "color\ndeep\ngone\nredsecretred")
	c.prints("readlink /etc/config/color; stat -c %a /etc/config/deep/key", "..data/color\n400\n")
	c.fails("touch /etc/config/file", "read-only file system")

	must(f.T, p.WriteVolume(f.ctx, "config", map[string]runtime.File{"color": file("blue"), "new": file("!")}))
	c.prints("cd /etc/config; ls; cat color new", "color\nnew\nblue!")

	if p.WriteVolume(f.ctx, "unknown", nil) == nil {
		f.Error("wrote to a volume that the pod lacks")
	}
	if p.WriteVolume(f.ctx, "config", map[string]runtime.File{"../outside": file("")}) == nil {
		f.Error("wrote to a path outside the volume")
	}
}

func projectedSubPath(f *fixture) {
	p := f.podWith(runtime.Volume{Name: "config", Projected: true})
	write := func(text string) {
		must(f.T, p.WriteVolume(f.ctx, "config", map[string]runtime.File{"color": file(text), "deep/key": file(text)}))
	}
	spec := idle(runtime.Mount{Volume: "config", Path: "/etc/color", SubPath: "color"}, runtime.Mount{Volume: "config", Path: "/keys", SubPath: "deep"})
	write("red")
	first := p.start(spec)
	write("blue")
	first.prints("cat /etc/color /keys/key; test -f /etc/passwd", "redred")
	first.fails("echo green > /etc/color", "read-only file system")
	p.start(spec).prints("cat /etc/color /keys/key", "blueblue")
}

// An engine that cannot confine such a mount must refuse it by name.
func writableSubPath(f *fixture) {
	p := f.podWith(runtime.Volume{Name: "scratch"})
	c, err := p.create(shell("echo inside > /data/file", runtime.Mount{Volume: "scratch", Path: "/data", SubPath: "a/b"}))
	if err != nil {
		f.contains("refusal", err.Error(), "subPath")
		return
	}
	must(f.T, c.Start(f.ctx))
	f.equal("code", c.exit().Code, 0)
	f.equal("file", p.run(shell("cat /data/a/b/file", runtime.Mount{Volume: "scratch", Path: "/data"})), "inside\n")
}

func fsGroup(f *fixture) {
	p := f.pod(runtime.SandboxSpec{FSGroup: new(int64(2000)), Volumes: []runtime.Volume{{Name: "scratch"}, {Name: "secret", Projected: true}}})
	must(f.T, p.WriteVolume(f.ctx, "secret", map[string]runtime.File{"key": {Data: []byte("readable"), Mode: 0o400}}))
	spec := idle(runtime.Mount{Volume: "scratch", Path: "/data"}, runtime.Mount{Volume: "secret", Path: "/secret"})
	spec.Security = runtime.Security{User: new(int64(1000)), SupplementalGroups: []int64{2000}}
	p.start(spec).prints("touch /data/file; stat -c %g /data /data/file; cat /secret/key", "2000\n2000\nreadable")
}

// inStore runs a script in a new pod, with a store at /data.
func (f *fixture) inStore(store, script string) string {
	f.Helper()
	p := f.podWith(runtime.Volume{Name: "data", Store: store})
	defer p.remove()
	return p.run(shell("cd /data; "+script, runtime.Mount{Volume: "data", Path: "/data"}))
}

func stores(f *fixture) {
	f.inStore("first", "echo kept > file")
	f.node = f.engine.Node("node-2")
	f.equal("a later pod on another node", f.inStore("first", "cat file"), "kept\n")
	f.equal("another store", f.inStore("second", "ls"), "")
	must(f.T, f.engine.RemoveStore(f.ctx, "first"))
	f.equal("after removal", f.inStore("first", "ls"), "")
	must(f.T, f.engine.RemoveStore(f.ctx, "never-made"))
}

func storesOutliveEngine(t *testing.T, open func(*testing.T, string) runtime.Engine) {
	dir := t.TempDir()
	with := func(use func(*fixture)) {
		engine := open(t, dir)
		defer func() { must(t, engine.Close()) }()
		use(newFixture(t, engine))
	}
	with(func(f *fixture) {
		f.inStore("kept", "mkdir dir; echo data > dir/file; chmod 640 dir/file; chown 70:71 dir/file; ln -s dir/file link")
		f.inStore("dropped", "touch file")
	})
	if got := archived(t, filepath.Join(dir, "kept.tar"))["dir/file"]; got != "data\n" {
		t.Errorf("the archive's dir/file holds %q", got)
	}
	with(func(f *fixture) { must(t, f.engine.RemoveStore(f.ctx, "dropped")) })
	if _, err := os.Stat(filepath.Join(dir, "dropped.tar")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the archive of a removed store: %v", err)
	}
	with(func(f *fixture) {
		f.equal("the store", f.inStore("kept", "cat link; stat -c '%a %u %g' dir/file"), "data\n640 70 71\n")
	})
}

func archived(t *testing.T, name string) map[string]string {
	archive, err := os.Open(name)
	must(t, err)
	defer func() { _ = archive.Close() }()
	files := map[string]string{}
	for entries := tar.NewReader(archive); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		data, err := io.ReadAll(entries)
		must(t, err)
		files[path.Clean(header.Name)] = string(data)
	}
}
