package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(text), 0o600))
}

func expect(t *testing.T, file, wanted string) {
	t.Helper()
	if text, _ := os.ReadFile(file); string(text) != wanted {
		t.Errorf("%s holds %.40q, not %.40q", file, text, wanted)
	}
}

func TestRestoreBringsBackAllButWhatIsKept(t *testing.T) {
	root := t.TempDir()
	store, folder := Store(root+"/store"), root+"/cluster"
	put(t, folder+"/etcd/db", "then")
	put(t, folder+"/volumes/a", "then")
	holes := strings.Repeat("\x00", 1<<17)
	put(t, folder+"/wal", holes+"entry"+holes)
	must(t, os.Symlink("etcd/db", folder+"/link"))
	_, err := store.Save("one", wire.Topology{}, func(dir string) error {
		return Copy(folder, dir, func(path string) bool { return path == "volumes" })
	})
	must(t, err)
	for range 2 {
		for _, name := range []string{"etcd/db", "volumes/a", "extra"} {
			put(t, folder+"/"+name, "now")
		}
		must(t, store.Restore("one", folder, "volumes"))
		for name, wanted := range map[string]string{"etcd/db": "then", "link": "then", "volumes/a": "now", "extra": "", "wal": holes + "entry" + holes} {
			expect(t, folder+"/"+name, wanted)
		}
	}
}

func TestSettleFinishesARestoreKilledAtAnyStep(t *testing.T) {
	steps := [][2]string{{"/cluster/volumes", "/cluster.next/volumes"}, {"/cluster", "/cluster.old"}, {"/cluster.next", "/cluster"}}
	for done := range len(steps) + 1 {
		root := t.TempDir()
		put(t, root+"/cluster/db", "old")
		put(t, root+"/cluster/volumes/a", "kept")
		put(t, root+"/cluster.next/db", "new")
		for _, step := range steps[:done] {
			must(t, os.Rename(root+step[0], root+step[1]))
		}
		must(t, Settle(root+"/cluster", "volumes"))
		expect(t, root+"/cluster/db", "new")
		expect(t, root+"/cluster/volumes/a", "kept")
	}
}

func TestOnlyWholeCheckpointsOfGoodNamesExist(t *testing.T) {
	store := Store(t.TempDir())
	empty := func(dir string) error { return os.Mkdir(dir, 0o700) }
	for _, name := range []string{"", ".", "..", "../a", "a/b", "A", "-a", "a b", "a\n", "é", scratch, strings.Repeat("a", 64)} {
		if _, err := store.Save(name, wire.Topology{}, empty); err == nil || store.Delete(name) == nil || store.Restore(name, t.TempDir()) == nil {
			t.Errorf("%q is taken for a name", name)
		}
	}
	_, err := store.Save("cut", wire.Topology{}, func(dir string) error {
		put(t, dir+"/db", "half")
		if all, _ := store.List(); len(all) > 0 {
			t.Errorf("a kill now would leave %v", all)
		}
		return errors.New("disk full")
	})
	if all, _ := store.List(); err == nil || len(all) > 0 {
		t.Errorf("a failed save gave %v and left %v", err, all)
	}
	// What a kill left is in no later save's way.
	put(t, store.path(scratch, filesDir, "db"), "half")
	for i := range Limit + 1 {
		if _, err := store.Save(fmt.Sprint(i), wire.Topology{}, empty); (err != nil) != (i == Limit) {
			t.Fatalf("save %d gave %v", i, err)
		}
	}
}
