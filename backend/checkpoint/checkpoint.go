// Package checkpoint keeps named copies of a cluster's folder.
//
// A kill at any moment leaves a checkpoint whole or absent, and a restored folder
// wholly old or, after [Settle], wholly new. The caller keeps the folder still while
// it is copied, and lets one change to a [Store] happen at a time.
package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"controlplane.example/playground/backend/wire"
)

// Limit is how many checkpoints a store holds.
const Limit = 30

const (
	// Inside a checkpoint.
	aboutFile, filesDir = "checkpoint.json", "cluster"
	// scratch holds what is being saved or deleted. No checkpoint can have its name.
	scratch = ".unfinished"
)

// Lower case only, since some file systems ignore case.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

// Store is the directory of the checkpoints, which need not exist.
type Store string

func (s Store) path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

// List returns the checkpoints, the newest first. One whose record is damaged has
// only a name.
func (s Store) List() ([]wire.Checkpoint, error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := []wire.Checkpoint{}
	for _, entry := range entries {
		if entry.IsDir() && validName.MatchString(entry.Name()) {
			var c wire.Checkpoint
			text, _ := os.ReadFile(s.path(entry.Name(), aboutFile))
			_ = json.Unmarshal(text, &c)
			c.Name = entry.Name()
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b wire.Checkpoint) int { return cmp.Compare(b.Saved, a.Saved) })
	return all, nil
}

// Find returns a checkpoint, or an error that lists those there are.
func Find(all []wire.Checkpoint, name string) (wire.Checkpoint, error) {
	var names []string
	for _, c := range all {
		if names = append(names, c.Name); c.Name == name {
			return c, nil
		}
	}
	return wire.Checkpoint{}, fmt.Errorf("there is no checkpoint %q; the checkpoints are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

func (s Store) has(name string) error {
	all, err := s.List()
	if err == nil {
		_, err = Find(all, name)
	}
	return err
}

// Save makes a checkpoint of what fill puts in a directory, which it must create.
func (s Store) Save(name string, topology wire.Topology, fill func(dir string) error) (wire.Checkpoint, error) {
	c := wire.Checkpoint{Name: name, Topology: topology, Saved: time.Now().UTC().Format("2006-01-02T15:04:05.000Z")}
	all, err := s.List()
	switch {
	case err != nil:
		return c, err
	case !validName.MatchString(name):
		return c, fmt.Errorf("%.80q cannot name a checkpoint: use up to 63 lower-case letters, digits, dots, dashes and underscores, and begin with a letter or digit", name)
	case s.has(name) == nil:
		return c, fmt.Errorf("there is already a checkpoint %q; delete it first, or choose another name", name)
	case len(all) >= Limit:
		return c, fmt.Errorf("a sandbox keeps at most %d checkpoints; delete one first", Limit)
	}
	if err := os.RemoveAll(s.path(scratch)); err != nil {
		return c, err
	}
	defer os.RemoveAll(s.path(scratch))
	if err := os.MkdirAll(s.path(scratch), 0o700); err != nil {
		return c, err
	}
	if err := fill(s.path(scratch, filesDir)); err != nil {
		return c, err
	}
	if c.Bytes, err = flush(s.path(scratch)); err != nil {
		return c, err
	}
	about, _ := json.Marshal(c)
	if err := os.WriteFile(s.path(scratch, aboutFile), about, 0o600); err != nil {
		return c, err
	}
	return c, os.Rename(s.path(scratch), s.path(name))
}

// Delete removes a checkpoint.
func (s Store) Delete(name string) error {
	if err := s.has(name); err != nil {
		return err
	}
	return discard(s.path(name), s.path(scratch))
}

// Restore replaces a folder that is not in use with a checkpoint, which stays. The
// entries named in keep stay as the folder has them.
func (s Store) Restore(name, folder string, keep ...string) error {
	if err := s.has(name); err != nil {
		return err
	}
	staging := folder + ".restoring"
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := Copy(s.path(name, filesDir), staging, func(string) bool { return false }); err != nil {
		return err
	}
	if _, err := flush(staging); err != nil {
		return err
	}
	if err := os.Rename(staging, successor(folder)); err != nil {
		return err
	}
	return Settle(folder, keep...)
}

func successor(folder string) string { return folder + ".next" }

// Settle finishes a [Store.Restore] that a kill cut short, if any.
func Settle(folder string, keep ...string) error {
	next := successor(folder)
	if _, err := os.Stat(next); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range keep {
		if err := os.Rename(filepath.Join(folder, name), filepath.Join(next, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := Discard(folder); err != nil {
		return err
	}
	return os.Rename(next, folder)
}
