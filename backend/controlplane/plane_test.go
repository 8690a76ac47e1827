package controlplane

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func open(t *testing.T, dir string) *Plane {
	t.Helper()
	plane, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { plane.Listener.Close() })
	return plane
}

func read(t *testing.T, plane *Plane, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(plane.path(name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRehomedManifestEqualsANewOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		from, to := Ports(firstPort+random.IntN(blocks)*blockSize), Ports(firstPort+random.IntN(blocks)*blockSize)
		// Neither a number that is no port nor another port may move.
		own := fmt.Appendf(nil, "# --count=%d 127.0.0.1:%d\n", from, from+blockSize)
		for _, c := range PossibleComponents() {
			before, _ := c.manifest(from, cluster{PossibleMembers(), "new"})
			want, _ := c.manifest(to, cluster{PossibleMembers(), "new"})
			if got := to.rehome(append(before, own...), []Ports{from}); !bytes.Equal(got, append(want, own...)) {
				t.Fatalf("%s from %d to %d:\n%s", c.Name, from, to, got)
			}
		}
	}
}

func TestPlaneKeepsItsKeysAndMovesOffTakenPorts(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cluster")
	first := open(t, dir)
	key := read(t, first, keyFile(ClusterCA))
	moved := open(t, dir)
	if moved.Ports == first.Ports || !bytes.Equal(key, read(t, moved, keyFile(ClusterCA))) {
		t.Errorf("ports went from %d to %d, or the key changed", first.Ports, moved.Ports)
	}
	if text := read(t, moved, "kube-scheduler.conf"); !bytes.Contains(text, []byte(moved.Ports.URL(APIServer()))) {
		t.Errorf("the scheduler's kubeconfig is\n%s", text)
	}
	if bytes.Equal(key, read(t, open(t, filepath.Join(t.TempDir(), "other")), keyFile(ClusterCA))) {
		t.Error("two control planes share a CA")
	}
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %s", path, info.Mode())
		}
		return nil
	})
}
