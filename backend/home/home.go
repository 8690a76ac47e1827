// Package home gives the editor the text files in the terminal's home.
//
// No name or link leads out of the folder. A save never replaces text that the
// editor has not seen, unless it keeps that text in another file.
package home

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"controlplane.example/playground/backend/wire"
)

const (
	// maxListed is how many files and folders a listing visits.
	maxListed = 2000
	bom       = "\ufeff"
	// temporary starts the name of a file that is being written.
	temporary = ".saving-"
)

var (
	errTooLarge = fmt.Errorf("it is larger than the editor's limit of %d MiB", wire.MaxFile>>20)
	errOutside  = errors.New("the editor works only inside the terminal's home")
)

// Home is one learner's folder.
type Home struct {
	Dir string

	saving sync.Mutex
}

// open is called for each operation, since the terminal can replace the folder.
func (h *Home) open() (*os.Root, error) { return os.OpenRoot(h.Dir) }

// List names the files, those nearest the top first.
func (h *Home) List() (wire.Files, error) {
	root, err := h.open()
	if err != nil {
		return wire.Files{}, err
	}
	defer root.Close()
	var files wire.Files
	visited := 0
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		// A folder that cannot be read has nothing to open.
		entries, _ := fs.ReadDir(root.FS(), folders[0])
		for _, entry := range entries {
			if visited++; visited > maxListed {
				files.More = true
				return files, nil
			}
			switch name := filepath.Join(folders[0], entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."):
			case entry.IsDir():
				folders = append(folders, name)
			default:
				files.Names = append(files.Names, name)
			}
		}
	}
	return files, nil
}

// Stamp returns a string that changes when a file does, without reading it.
func (h *Home) Stamp(name string) string {
	root, err := h.open()
	if err != nil {
		return ""
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}

// Read returns a file under its shortest name. One that does not exist is empty
// and has no version.
func (h *Home) Read(name string) wire.File {
	file := wire.File{Name: filepath.Clean(strings.TrimPrefix(name, "~/"))}
	root, err := h.open()
	var content []byte
	if err == nil {
		defer root.Close()
		content, err = read(root, file.Name)
	}
	if err == nil {
		file.Text, file.Version = plain(content), version(content)
	} else if !errors.Is(err, fs.ErrNotExist) {
		file.Problem = fmt.Sprintf("Cannot open %s: %v.", file.Name, cause(err))
	}
	return file
}

func read(root *os.Root, name string) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, errOutside
	}
	// Opening a named pipe would otherwise wait for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	content, err := io.ReadAll(io.LimitReader(file, wire.MaxFile+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > wire.MaxFile:
		return nil, errTooLarge
	case !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
		return nil, errors.New("it is binary, or text in another encoding than UTF-8")
	}
	return content, nil
}

// Save writes a text with the line ends and byte-order mark that the file has.
func (h *Home) Save(save wire.Save) (wire.Saved, error) {
	h.saving.Lock()
	defer h.saving.Unlock()
	saved, err := h.save(save)
	if err != nil {
		err = fmt.Errorf("cannot save %s: %w", save.Name, cause(err))
	}
	return saved, err
}

func (h *Home) save(save wire.Save) (saved wire.Saved, err error) {
	if !filepath.IsLocal(save.Name) {
		return saved, errOutside
	}
	if strings.Contains(save.Text, "\x00") {
		return saved, errors.New("the text holds a NUL character")
	}
	root, err := h.open()
	if err != nil {
		return saved, err
	}
	defer root.Close()
	old, unreadable := read(root, save.Name)
	content := styled(save.Text, old)
	if len(content) > wire.MaxFile {
		return saved, errTooLarge
	}
	switch {
	case unreadable == nil && plain(old) == save.Text:
		return wire.Saved{Version: version(old)}, nil
	case errors.Is(unreadable, fs.ErrNotExist):
	case save.Prefer == wire.SideDisk:
		saved.Kept = freeName(root, save.Name)
		return saved, write(root, saved.Kept, content)
	case unreadable == nil && version(old) == save.Base:
	case save.Prefer != wire.SideEditor:
		return wire.Saved{Conflict: true}, nil
	case unreadable == nil:
		saved.Kept = freeName(root, save.Name)
		err = write(root, saved.Kept, old)
	default:
		saved.Kept = freeName(root, save.Name)
		err = root.Rename(save.Name, saved.Kept)
	}
	if err != nil {
		return saved, err
	}
	saved.Version = version(content)
	return saved, write(root, save.Name, content)
}

// freeName has an ending that "kubectl apply -f ." passes over.
func freeName(root *os.Root, name string) string {
	for n := 1; ; n++ {
		free := fmt.Sprintf("%s.kept-%d", name, n)
		if _, err := root.Lstat(free); err != nil {
			return free
		}
	}
}

// write replaces a file in one step, so that a command never reads half of it.
func write(root *os.Root, name string, content []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := root.Lstat(name); err == nil {
		if info.Mode()&fs.ModeSymlink != 0 {
			return root.WriteFile(name, content, mode)
		}
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return errors.New("it is read-only")
		}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(name), temporary+rand.Text())
	defer func() { _ = root.Remove(temp) }()
	if err := root.WriteFile(temp, content, mode); err != nil {
		return err
	}
	return root.Rename(temp, name)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func plain(content []byte) string { return lineEnds.Replace(strings.TrimPrefix(string(content), bom)) }

func styled(text string, like []byte) []byte {
	if 2*bytes.Count(like, []byte("\r\n")) > bytes.Count(like, []byte("\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(like, []byte(bom)) {
		text = bom + text
	}
	return []byte(text)
}

func version(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// cause leaves out the system call and the path.
func cause(err error) error {
	if path := new(fs.PathError); errors.As(err, &path) {
		return path.Err
	}
	return err
}
