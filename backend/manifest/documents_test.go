package manifest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLinesSurviveHowAFileIsSaved(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var lines []string
		var want []int
		noise := func(choices ...string) {
			for range random.IntN(3) {
				lines = append(lines, choices[random.IntN(len(choices))])
			}
		}
		for i := range 1 + random.IntN(4) {
			if i > 0 {
				lines = append(lines, "---")
			}
			noise("", "# note", "---", "--- # empty")
			if random.IntN(2) == 0 {
				lines = append(lines, "{", `  "spec": {"ports": [{"port": 1},`, `    {"a.b/c": 2}]}`, "}")
				want = append(want, len(lines)-1)
			} else {
				lines = append(lines, "spec:", "  ports:", "  - port: 1")
				noise("", "  # note")
				lines = append(lines, "  - a.b/c: 2")
				want = append(want, len(lines))
			}
			noise("")
		}
		text := []string{"", "\ufeff"}[random.IntN(2)] + strings.Join(lines, []string{"\n", "\r\n", "\r"}[random.IntN(3)])
		documents, problem := parse([]byte(text))
		var got []int
		for _, d := range documents {
			got = append(got, placeOf(d).line("spec.ports[1][a.b/c]"))
		}
		if problem != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: lines %v, want %v (%v) in %q", seed, got, want, problem, text)
		}
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	// The faulty line holds an X.
	for _, text := range []string{
		"a: 1\n\tX: 2\nc: 3\n",
		"a: 1\nb: X: 2\nc: 3\n",
		"X: a: b\n",
		"a:\n    b: 1\n  X: 2\nd: 3\n",
		"a:\n  - b: 1\n   X: 2\nd: 3\n",
		"a:\n  - b\n  X: 2\nd: 3\n",
		"a: 1\nb: @X\nc: 3\n",
		"a: 1\nb: 2\nX\nc: 3\n\nd: 4\n",
		"a: 1\nb: \"X\nc: 3\nd: 4\n",
		"a: 1\nb: [X, 2\n",
		"a: 1\nb: *X\nc: 3\n",
		"a: 1\n--- X\n",
		"{\n\"a\": 1\n\"X\": 2\n}\n",
		"{\"a\": 1}\n{\n\"a\": X\n}\n",
	} {
		for _, before := range []string{"", "# note\nok: 1\n---\n"} {
			whole := before + text
			want := 1 + strings.Count(whole[:strings.Index(whole, "X")], "\n")
			if _, problem := parse([]byte(whole)); problem == nil || problem.Line != want {
				t.Errorf("%q: %s, want line %d", whole, fmt.Sprint(problem), want)
			}
		}
	}
}

func TestAMissingFieldIsPutAtItsParent(t *testing.T) {
	documents, _ := parse([]byte("kind: Pod\nspec:\n  containers:\n  - name: a\n  - name: b\n    ports: []\n"))
	for field, want := range map[string]int{"spec.containers[1].image": 5, "spec.containers[1].ports": 6, "spec.containers[7]": 3, "status": 1, "": 1} {
		if got := placeOf(documents[0]).line(field); got != want {
			t.Errorf("%q is at line %d, want %d", field, got, want)
		}
	}
}
