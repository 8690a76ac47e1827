package runtime

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"k8s.io/apimachinery/pkg/util/validation"
)

// ArchivePath is where a store rests. It refuses a name that could lead out of dir.
func ArchivePath(dir, store string) (string, error) {
	if len(validation.IsDNS1123Label(store)) > 0 {
		return "", fmt.Errorf("the store name %q is not a DNS label", store)
	}
	return filepath.Join(dir, store+".tar"), nil
}

// Archives returns the size of each archive in dir, by its store's name. A dir that cannot be read has none.
func Archives(dir string) map[string]int64 {
	sizes := map[string]int64{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		store, isArchive := strings.CutSuffix(entry.Name(), ".tar")
		if info, err := entry.Info(); isArchive && err == nil {
			sizes[store] = info.Size()
		}
	}
	return sizes
}

// WriteArchive replaces an archive whole, or not at all.
func WriteArchive(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	buffered := bufio.NewWriter(file)
	if err := errors.Join(write(buffered), buffered.Flush()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
