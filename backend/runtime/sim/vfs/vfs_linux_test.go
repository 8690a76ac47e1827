package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// TestAgainstTheKernel does the same random things to a disk and to a real directory.
// Links point only downwards, so no path leaves that directory.
func TestAgainstTheKernel(t *testing.T) {
	for seed := range uint64(30) {
		random, root, pool := rand.New(rand.NewPCG(seed, 0)), t.TempDir()+"/", new(Pool)
		view := pool.NewDisk(0o755).View()
		pick := func() string {
			parts := make([]string, 1+random.IntN(5)/2)
			for i := range parts {
				parts[i] = string(rune('a' + random.IntN(3)))
			}
			return strings.Join(parts, "/")
		}
		var history []string
		for range 150 {
			a, b := pick(), pick()
			var ours, theirs error
			verb := []string{"mkdir", "mkdir", "write", "remove", "remove", "rename", "symlink", "link", "read"}[random.IntN(9)]
			switch verb {
			case "mkdir":
				ours, theirs = view.Mkdir(a, 0o755), os.Mkdir(root+a, 0o755)
			case "write":
				ours, theirs = view.WriteFile(a, []byte(b), 0o644), os.WriteFile(root+a, []byte(b), 0o644)
			case "remove":
				ours, theirs = view.Remove(a), os.Remove(root+a)
			case "rename":
				ours, theirs = view.Rename(a, b), syscall.Rename(root+a, root+b)
			case "symlink":
				ours, theirs = view.Symlink(a, b), os.Symlink(a, root+b)
			case "link":
				ours, theirs = view.Link(a, b), os.Link(root+a, root+b)
			case "read":
				_, ours = view.ReadFile(a, 100)
				_, theirs = os.ReadFile(root + a)
			}
			history = append(history, fmt.Sprintln(verb, a, b, ours))
			// Where a rename has several faults, either may be named.
			if (ours == nil) != (theirs == nil) || verb != "rename" && !errors.Is(theirs, ours) {
				t.Fatalf("seed %d: the kernel says %v after:\n%s", seed, theirs, history)
			}
		}
		if ours, theirs := describe(t, view), describeHost(t, root); !slices.Equal(ours, theirs) {
			t.Fatalf("seed %d: got %q, want %q after:\n%s", seed, ours, theirs, history)
		}
		for _, entry := range slices.Backward(describe(t, view)[1:]) {
			if err := view.Remove(strings.Fields(entry)[0]); err != nil {
				t.Fatal(err)
			}
		}
		if pool.used != 0 {
			t.Fatalf("seed %d: an empty disk takes %d bytes", seed, pool.used)
		}
	}
}

func describe(t *testing.T, view View) (tree []string) {
	if err := view.Walk(".", func(name string, info Info, err error) error {
		content := []byte(info.Target)
		if info.Mode.IsRegular() {
			content, err = view.ReadFile(name, 100)
		}
		tree = append(tree, fmt.Sprintf("%s %s %s", strings.TrimPrefix(name, "./"), info.Mode.Type(), content))
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return tree
}

func describeHost(t *testing.T, root string) (tree []string) {
	if err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target, _ := os.Readlink(root + name)
		content := []byte(target)
		if entry.Type().IsRegular() {
			content, err = os.ReadFile(root + name)
		}
		tree = append(tree, fmt.Sprintf("%s %s %s", name, entry.Type(), content))
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return tree
}
