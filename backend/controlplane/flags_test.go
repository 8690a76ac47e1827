package controlplane

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func TestFlagsReadBackAsLastSet(t *testing.T) {
	plane, c := open(t, filepath.Join(t.TempDir(), "cluster")), member(1)
	byHand := "\uFEFF# mine\r\nspec:\r\n  containers:\r\n  - command: [etcd, --f0, apart, --f1]\r\n    args:\r\n    - --f2=first\r\n    - --f2=last\r\n"
	if err := save(plane.ManifestFile(c), []byte(byHand)); err != nil {
		t.Fatal(err)
	}
	model := map[string]string{"f0": "apart", "f1": "true", "f2": "last", "f22": ""}
	values := []string{"", "", "1", "a: b # c", "oidc:", "x=y,z", "two\nlines"}
	random := rand.New(rand.NewPCG(2, 0))
	for range 60 {
		for name, wanted := range model {
			if got, err := plane.Flag(c, name); got != wanted || err != nil {
				t.Fatalf("--%s is %q (%v), not %q, in\n%s", name, got, err, wanted, read(t, plane, c.manifestFile()))
			}
		}
		name, value := []string{"f0", "f1", "f2", "f22"}[random.IntN(4)], values[random.IntN(len(values))]
		model[name] = value
		if err := plane.SetFlags(c, map[string]string{name: value}); err != nil {
			t.Fatal(err)
		}
	}
	if text := read(t, plane, c.manifestFile()); !bytes.Contains(text, []byte("# mine")) {
		t.Errorf("the comment is gone from\n%s", text)
	}
}

func TestEveryTopologyHasItsOwnPortsAndReopens(t *testing.T) {
	for i := range 2 * wire.MaxEtcdMembers {
		wanted, dir := wire.Topology{EtcdMembers: i/2 + 1, HighlyAvailable: i%2 == 1}, filepath.Join(t.TempDir(), "cluster")
		if err := Plan(dir, wanted); err != nil {
			t.Fatal(err)
		}
		open(t, dir)
		plane := open(t, dir)
		ports := []int{int(plane.Ports), plane.Ports.Balancer(), plane.Ports.Issuer()}
		for _, c := range plane.Components() {
			if ports = append(ports, plane.Ports.Serving(c)); c.Program == Etcd {
				ports = append(ports, plane.Ports.Peer(c))
			}
			if text := read(t, plane, c.manifestFile()); !bytes.Contains(text, fmt.Append(nil, plane.Ports.Serving(c))) {
				t.Errorf("%s did not move to its port:\n%s", c.Name, text)
			}
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(ports)))
		if plane.Topology() != wanted || len(distinct) != len(ports) || slices.Max(ports) >= int(plane.Ports)+blockSize {
			t.Errorf("%s reopened as %s with the ports %v", wanted, plane.Topology(), ports)
		}
	}
}
