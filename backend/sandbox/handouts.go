package sandbox

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"controlplane.example/playground/backend/wire"
)

// The folders in the terminal's home for the open lab's files, and for earlier ones that the learner changed.
const labFolder, keptFolder = "lab", "lab-kept"

// issued is what the lab's folder was last given.
type issued struct {
	Lab   string                 `json:"lab"`
	Files map[string]fingerprint `json:"files"`
}

type fingerprint struct {
	Size int64  `json:"size"`
	Sum  string `json:"sum"`
}

func digestOf(data []byte) fingerprint {
	return fingerprint{int64(len(data)), fmt.Sprintf("%x", sha256.Sum256(data))}
}

// handOut fills the lab's folder. If that held anything of the learner's, it is moved
// first, and handOut returns where to.
func (s *sandbox) handOut(opening wire.SiteOpening) (kept string, _ error) {
	ledger, folder := filepath.Join(s.Dir, "handouts.json"), filepath.Join(homeDir(s.Dir), labFolder)
	last := issued{Lab: labFolder}
	if text, err := os.ReadFile(ledger); err == nil {
		_ = json.Unmarshal(text, &last)
	}
	if _, err := os.Lstat(folder); err == nil && !last.describes(folder) {
		kept = filepath.Join(keptFolder, filepath.Base(last.Lab)+time.Now().Format("-20060102-150405.000"))
		if err := errors.Join(os.MkdirAll(filepath.Join(homeDir(s.Dir), keptFolder), 0o700), os.Rename(folder, filepath.Join(homeDir(s.Dir), kept))); err != nil {
			return "", fmt.Errorf("cannot move your files in ~/%s aside: %w", labFolder, err)
		}
		kept = "~/" + kept
	}
	next := issued{Lab: opening.Lab, Files: map[string]fingerprint{}}
	for _, file := range opening.Files {
		next.Files[file.Path] = digestOf(file.Data)
	}
	text, _ := json.Marshal(next)
	return kept, errors.Join(os.RemoveAll(folder), renameio.WriteFile(ledger, text, 0o600), writeFiles(folder, opening.Files))
}

// describes reports whether all that a folder holds is as it was issued.
func (i issued) describes(folder string) bool {
	return filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(folder, file)
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() == i.Files[name].Size {
			if data, err := os.ReadFile(file); err == nil && digestOf(data) == i.Files[name] {
				return nil
			}
		}
		return fs.ErrExist
	}) == nil
}

func writeFiles(dir string, files []wire.SiteFile) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		mode := fs.FileMode(0o600)
		if filepath.Ext(file.Path) == ".sh" {
			mode = 0o700
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(file.Path), 0o700), root.WriteFile(file.Path, file.Data, mode)); err != nil {
			return err
		}
	}
	return nil
}
