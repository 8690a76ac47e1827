package sim

import (
	"os"
	"path/filepath"
	"testing"

	"controlplane.example/playground/backend/runtime"
)

func TestStoreOutlivesTheEngine(t *testing.T) {
	dir := t.TempDir()
	open := func() (*Engine, started) {
		spec := script("sleep infinity")
		spec.Mounts, spec.WorkingDir = []runtime.Mount{{Volume: "data", Path: "/data"}}, "/data"
		p := podOn(t, New(dir), runtime.Volume{Name: "data", Store: "claim"})
		return p.engine, p.start(spec)
	}
	const describe = `find . | while read -r f; do stat -c '%n %A %u:%g %s' "$f"; done; cat link 'd/é x'; stat -c %Y d/file`

	engine, c := open()
	c.prints(`mkdir -p d/empty; echo one > d/file; echo two > 'd/é x'; ln -s d/file link; seq 50000 > $(printf %0200d 1)
		chown 1000:2000 d/file; chmod 640 d/file; chmod 2750 d; chmod 700 .; echo gone > gone; rm gone`, "")
	before := c.run(describe)
	must(t, engine.Close())
	if want := ". drwx------ 0:0 4096\n./0…1 -rw-r--r-- 0:0 288894\n./d drwxr-s--- 0:0 4096\n./d/empty drwxr-xr-x 0:0 4096\n" +
		"./d/file -rw-r----- 1000:2000 4\n./d/é x -rw-r--r-- 0:0 4\n./link lrwxrwxrwx 0:0 6\none\ntwo\n…\n"; !fits(before, want) {
		t.Fatalf("got:\n%swant:\n%s", before, want)
	}

	engine, c = open()
	c.prints(describe, before)
	must(t, engine.RemoveStore(t.Context(), "claim"))
	must(t, engine.Close())
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("a removed store left %v (%v)", left, err)
	}
}

func TestDamagedArchiveIsReportedAndKept(t *testing.T) {
	dir := t.TempDir()
	archive := filepath.Join(dir, "claim.tar")
	must(t, os.WriteFile(archive, []byte("no archive"), 0o600))
	engine := New(dir)
	_, err := engine.Node("node-1").RunSandbox(t.Context(), runtime.SandboxSpec{Volumes: []runtime.Volume{{Name: "data", Store: "claim"}}})
	if err == nil || !fits(err.Error(), `volume "data": loading …claim.tar: unexpected EOF`) {
		t.Errorf("got %v", err)
	}
	must(t, engine.Close())
	if text, err := os.ReadFile(archive); err != nil || string(text) != "no archive" {
		t.Errorf("the archive holds %q (%v)", text, err)
	}
}
