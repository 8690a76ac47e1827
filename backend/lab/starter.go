package lab

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed starter
var starter embed.FS

// Create writes a small lab into a folder that is new or empty.
func Create(dir string) error {
	whole, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if id := filepath.Base(whole); !validID.MatchString(id) || id == glossaryDir {
		return fmt.Errorf("%q cannot be a lab's ID: name its folder with lower-case letters, digits and dashes", id)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	files, _ := fs.Sub(starter, "starter")
	return os.CopyFS(dir, files)
}
