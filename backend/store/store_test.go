package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"controlplane.example/playground/backend/wire"
)

func open(t *testing.T, file string) *Store {
	t.Helper()
	s, err := Open(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestAttemptsComeBackAsTheyWereSaved(t *testing.T) {
	file := filepath.Join(t.TempDir(), "odd ?#% name.db")
	s, random, want := open(t, file), rand.New(rand.NewPCG(6, 1)), map[string][]Attempt{}
	for round := range 80 {
		seat := []string{"a", "b'; --"}[random.IntN(2)]
		attempt := Attempt{Lab: fmt.Sprint("lab-", random.IntN(4)), Run: fmt.Sprint(round), Seed: round, Open: random.IntN(2) == 0, Steps: []Step{
			{Kind: wire.KindQuiz, Began: time.Unix(int64(round), 0).UTC(), Help: round % 4, Answers: []Answer{{Option: -1, Place: "ノード", Chosen: true}}},
		}}
		if err := s.Save(seat, attempt); err != nil {
			t.Fatal(err)
		}
		others := slices.DeleteFunc(want[seat], func(a Attempt) bool { return a.Lab == attempt.Lab })
		for i := range others {
			others[i].Open = others[i].Open && !attempt.Open
		}
		if want[seat] = append([]Attempt{attempt}, others...); round%20 == 0 {
			s.Close()
			s = open(t, file)
		}
		for seat := range want {
			if got, err := s.Attempts(seat); err != nil || !reflect.DeepEqual(got, want[seat]) {
				t.Fatalf("round %d: %v\ngot  %+v\nwant %+v", round, err, got, want[seat])
			}
		}
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the database is %v (%v)", info, err)
	}
}

func TestADatabaseThatCannotBeReadIsLeftAlone(t *testing.T) {
	later, garbled := filepath.Join(t.TempDir(), "later.db"), filepath.Join(t.TempDir(), "garbled.db")
	s := open(t, later)
	if _, err := s.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`); err != nil {
		t.Fatal(err)
	}
	s.Close()
	if err := os.WriteFile(garbled, []byte(strings.Repeat("not a database ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, cause := range map[string]string{later: "a later version", garbled: "not a database"} {
		before, _ := os.ReadFile(file)
		if _, err := Open(t.Context(), file); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), file) {
			t.Errorf("want %q, got %v", cause, err)
		}
		if after, _ := os.ReadFile(file); !slices.Equal(before, after) {
			t.Errorf("%s was changed", file)
		}
	}
}
