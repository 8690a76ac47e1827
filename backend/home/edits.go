package home

import (
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"controlplane.example/playground/backend/wire"
)

// EditScript is the terminal's "edit FILE". It copies the file to .editing/PID/ and
// waits until the copy is gone: renamed to .editing/PID.done, or else cancelled.
//
//go:embed edit
var EditScript []byte

const editing = ".editing"

// Edits names the copies that a running "edit" waits for.
func (h *Home) Edits() []string {
	root, err := h.open()
	if err != nil {
		return nil
	}
	defer root.Close()
	var names []string
	folders, _ := fs.ReadDir(root.FS(), editing)
	for _, folder := range folders {
		if pid, err := strconv.Atoi(folder.Name()); err != nil || pid <= 0 || syscall.Kill(pid, 0) != nil {
			continue
		}
		files, _ := fs.ReadDir(root.FS(), path.Join(editing, folder.Name()))
		// A save in progress has a hidden file of its own here.
		files = slices.DeleteFunc(files, func(file fs.DirEntry) bool { return strings.HasPrefix(file.Name(), temporary) })
		if len(files) > 0 {
			names = append(names, path.Join(editing, folder.Name(), files[0].Name()))
		}
	}
	return names
}

// EndEdit lets a waiting "edit" return.
func (h *Home) EndEdit(end wire.EditEnd) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	if !slices.Contains(h.Edits(), end.Name) {
		return fmt.Errorf("no command waits for %s any more", path.Base(end.Name))
	}
	root, err := h.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if end.Cancel {
		return root.Remove(end.Name)
	}
	return root.Rename(end.Name, path.Dir(end.Name)+".done")
}

// ForgetEdits removes the copies of commands that were killed. None may be running.
func (h *Home) ForgetEdits() error {
	root, err := h.open()
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(editing)
}
