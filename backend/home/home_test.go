package home

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASaveNeverLosesTextThatTheEditorHasNotSeen(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		h := &Home{Dir: t.TempDir()}
		base := ""
		for step := range 20 {
			theirs, mine := fmt.Sprint("theirs ", step), fmt.Sprint("mine ", step)
			clash := random.IntN(2) == 0
			if clash {
				must(t, os.WriteFile(filepath.Join(h.Dir, "a"), []byte(theirs), 0o600))
			}
			prefer := []wire.Side{"", wire.SideEditor, wire.SideDisk}[random.IntN(3)]
			if !clash {
				prefer = ""
			}
			saved, err := h.Save(wire.Save{Name: "a", Text: mine, Base: base, Prefer: prefer})
			must(t, err)
			file, kept := h.Read("a"), h.Read(saved.Kept).Text
			want := map[wire.Side][2]string{"": {theirs, ""}, wire.SideEditor: {mine, theirs}, wire.SideDisk: {theirs, mine}}[prefer]
			if !clash {
				want[0] = mine
			}
			if [2]string{file.Text, kept} != want || saved.Conflict != (clash && prefer == "") {
				t.Fatalf("seed %d, step %d: %+v left %q and kept %q, want %q", seed, step, saved, file.Text, kept, want)
			}
			base = file.Version
		}
	}
}

func TestASaveKeepsHowTheFileWasSaved(t *testing.T) {
	h := &Home{Dir: t.TempDir()}
	script := filepath.Join(h.Dir, "run.sh")
	must(t, os.WriteFile(script, []byte("\ufeffa\r\nb\r\n"), 0o700))
	must(t, os.Symlink("run.sh", filepath.Join(h.Dir, "link")))
	for _, name := range []string{"~/./run.sh", "link"} {
		file := h.Read(name)
		_, err := h.Save(wire.Save{Name: file.Name, Text: file.Text + "c\n", Base: file.Version})
		must(t, err)
	}
	content, _ := os.ReadFile(script)
	if info, _ := os.Stat(script); string(content) != "\ufeffa\r\nb\r\nc\r\nc\r\n" || info.Mode().Perm() != 0o700 {
		t.Errorf("the file holds %q, with mode %v", content, info.Mode())
	}
}

func TestWhatIsNoTextInTheHomeIsRefusedAndLeftAlone(t *testing.T) {
	around := t.TempDir()
	h := &Home{Dir: filepath.Join(around, "home")}
	outside := filepath.Join(around, "outside")
	must(t, os.MkdirAll(filepath.Join(h.Dir, "folder"), 0o700))
	must(t, os.WriteFile(outside, []byte("private"), 0o600))
	must(t, os.Symlink(outside, filepath.Join(h.Dir, "link")))
	must(t, os.Symlink("..", filepath.Join(h.Dir, "up")))
	must(t, syscall.Mkfifo(filepath.Join(h.Dir, "pipe"), 0o600))
	for name, content := range map[string]string{"backup.db": "a\x00b", "latin": "caf\xe9", "big": strings.Repeat("a", wire.MaxFile+1), ".hidden": ""} {
		must(t, os.WriteFile(filepath.Join(h.Dir, name), []byte(content), 0o600))
	}
	for name, want := range map[string]string{
		"../outside": "only inside", outside: "only inside", "link": "escapes", "up/outside": "escapes", "up/new": "escapes",
		"folder": "not a regular file", "pipe": "not a regular file", "backup.db": "binary", "latin": "UTF-8", "big": "4 MiB",
	} {
		if file := h.Read(name); !strings.Contains(file.Problem, want) || file.Text != "" {
			t.Errorf("%s: %q, want %q", name, file.Problem, want)
		}
		if saved, err := h.Save(wire.Save{Name: name, Text: "new"}); err == nil && !saved.Conflict {
			t.Errorf("%s was overwritten", name)
		}
	}
	if entries, _ := os.ReadDir(around); len(entries) != 2 {
		t.Errorf("beside the home are %v", entries)
	}
	files, err := h.List()
	if want := []string{"backup.db", "big", "latin", "link", "pipe", "up"}; err != nil || !slices.Equal(files.Names, want) {
		t.Errorf("listed %v (%v), want %v", files.Names, err, want)
	}
}
