package store

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"time"

	"controlplane.example/playground/backend/runtime/docker/confine"
)

// porterDir is the store's directory as the engine's tar streams name it.
var porterDir = path.Base(confine.StoreDir)

// emptyArchive writes a store that any user may write to.
func emptyArchive(w io.Writer) error { return rebase(w, io.MultiReader(), ".", ".") }

// rebase copies a tar stream, moving its entries from one directory to another.
// The directory itself is open to all unless the stream has an entry for it.
func rebase(w io.Writer, r io.Reader, from, to string) error {
	move := func(name string) (string, error) {
		inside, err := filepath.Rel(from, name)
		if err != nil || !filepath.IsLocal(inside) {
			return "", fmt.Errorf("the archive's entry %q is outside the store", name)
		}
		return path.Join(to, inside), nil
	}
	in, out := tar.NewReader(r), tar.NewWriter(w)
	for first := true; ; first = false {
		header, err := in.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if first && (header == nil || path.Clean(header.Name) != from) {
			if err := out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: to + "/", Mode: 0o777, ModTime: time.Now()}); err != nil {
				return err
			}
		}
		if header == nil {
			return out.Close()
		}
		if header.Name, err = move(header.Name); err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeDir:
			header.Name += "/"
		case tar.TypeLink:
			if header.Linkname, err = move(header.Linkname); err != nil {
				return err
			}
		}
		// The new name may not fit the entry's old format.
		header.Format = tar.FormatPAX
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(out, in); err != nil {
			return err
		}
	}
}
