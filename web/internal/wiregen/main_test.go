package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedTypesMatchPackageWire(t *testing.T) {
	fresh := filepath.Join(t.TempDir(), "wire.ts")
	if err := run([]string{"../../../backend/wire", fresh}); err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile(fresh)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../src/wire.ts")
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != string(want) {
		t.Error(`web/src/wire.ts is stale: run "npm run generate" in web`)
	}
}
