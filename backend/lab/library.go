package lab

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/lessons"
)

const glossaryDir = "glossary"

// Shelf is a folder of labs, with an optional glossary.
type Shelf struct {
	FS fs.FS
	// Name stands before each file's path in a problem.
	Name string
	// Only, if set, is the one lab to load.
	Only string
	// Proven says that its expressions need not be compiled now, which is most of the time to load.
	Proven bool
}

// BuiltIn is the shelf in the binary.
var BuiltIn = Shelf{FS: lessons.Files, Name: "lessons", Proven: true}

// ShelfAt returns the shelf for a folder of labs, or for one lab's own folder.
func ShelfAt(dir string) (Shelf, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return Shelf{}, fmt.Errorf("cannot read the labs: %w", err)
	}
	whole, err := filepath.Abs(dir)
	if _, absent := os.Stat(filepath.Join(dir, manifestFile)); absent == nil {
		return Shelf{FS: os.DirFS(filepath.Dir(whole)), Name: filepath.Join(dir, ".."), Only: filepath.Base(whole)}, err
	}
	return Shelf{FS: os.DirFS(whole), Name: filepath.Clean(dir)}, err
}

// IDs returns the names of the folders that are meant as labs.
func (s Shelf) IDs() []string {
	if s.Only != "" {
		return []string{s.Only}
	}
	return s.folders()
}

func (s Shelf) folders() (ids []string) {
	for _, file := range []string{manifestFile, lessonFile} {
		found, _ := fs.Glob(s.FS, "*/"+file)
		for _, name := range found {
			ids = append(ids, path.Dir(name))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Stamp is the same for as long as the shelf's files are.
func (s Shelf) Stamp() string {
	var stamp strings.Builder
	for _, dir := range append(s.IDs(), glossaryDir) {
		_ = fs.WalkDir(s.FS, dir, func(name string, _ fs.DirEntry, _ error) error {
			if info, err := fs.Stat(s.FS, name); err == nil {
				fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return stamp.String()
}

// Library is the labs of some shelves. On a later shelf, a lab or a term replaces one of its ID.
type Library struct {
	// Labs are in the order in which they are taught.
	Labs  []*Lab
	Terms []wire.Term
	// Problems say why the other labs are missing, each as FILE:LINE: CAUSE.
	Problems []string
}

// Load reads shelves. A faulty lab or term is left out.
func Load(shelves ...Shelf) *Library {
	known := &names{labs: map[string]bool{}, terms: map[string]bool{}}
	termFiles := make([][]string, len(shelves))
	for i, shelf := range shelves {
		for _, id := range shelf.folders() {
			known.labs[id] = true
		}
		termFiles[i], _ = fs.Glob(shelf.FS, glossaryDir+"/*.md")
		for _, file := range termFiles[i] {
			known.terms[stem(file)] = true
		}
	}
	library, labs, terms := new(Library), map[string]*Lab{}, map[string]wire.Term{}
	for i, shelf := range shelves {
		for _, file := range termFiles[i] {
			r := &reader{Shelf: shelf, known: known}
			if term := r.term(file); library.accepts(r) {
				terms[term.ID] = term
			}
		}
		for _, id := range shelf.IDs() {
			r := &reader{Shelf: shelf, known: known}
			// A faulty lab hides the one that it would replace, which its author might take for it.
			delete(labs, id)
			if lab := r.lab(id); library.accepts(r) {
				labs[id] = lab
			}
		}
	}
	track := func(l *Lab) int { return slices.IndexFunc(Tracks, func(t Track) bool { return t.ID == l.Track }) }
	library.Labs = slices.SortedFunc(maps.Values(labs), func(a, b *Lab) int {
		return cmp.Or(track(a)-track(b), cmp.Compare(a.Order, b.Order), strings.Compare(a.ID, b.ID))
	})
	library.Terms = slices.SortedFunc(maps.Values(terms), func(a, b wire.Term) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title)), strings.Compare(a.ID, b.ID))
	})
	return library
}

func (l *Library) accepts(r *reader) bool {
	l.Problems = append(l.Problems, r.problems...)
	return len(r.problems) == 0
}

// Find returns a lab, or an error that says why there is none.
func (l *Library) Find(id string) (*Lab, error) {
	var ids []string
	for _, lab := range l.Labs {
		if ids = append(ids, lab.ID); lab.ID == id {
			return lab, nil
		}
	}
	for _, problem := range l.Problems {
		if file, _, _ := strings.Cut(problem, ": "); strings.Contains("/"+file, "/"+id+"/") {
			return nil, fmt.Errorf("the lab %s is faulty: %s", id, problem)
		}
	}
	return nil, fmt.Errorf("there is no lab %.80q; the labs are: %s", id, strings.Join(ids, ", "))
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), ".md") }
