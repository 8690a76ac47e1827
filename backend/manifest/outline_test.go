package manifest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The YAML library says where each field is, and the outline must agree.
func TestTheOutlineAgreesWithTheParser(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rows []string
		paths := map[int]string{}
		var fields func(lead, path string, depth int)
		fields = func(lead, path string, depth int) {
			indent := strings.Repeat(" ", len(lead))
			for i := range 1 + random.IntN(3) {
				field := fmt.Sprintf("%s.k%d", path, i)
				paths[len(rows)] = field
				row := fmt.Sprintf("%sk%d:", lead, i)
				lead = indent
				switch choice := random.IntN(6); {
				case choice == 0 && depth < 4:
					rows = append(rows, row+" # note: x", "", "# far: left")
					fields(indent+"   "[:1+random.IntN(3)], field, depth+1)
				case choice == 1 && depth < 4:
					rows = append(rows, row)
					dash := indent + "  "[:random.IntN(3)] + "- "
					for item := range 1 + random.IntN(2) {
						fields(dash, fmt.Sprintf("%s[%d]", field, item), depth+1)
					}
				case choice == 2:
					rows = append(rows, row+" |", indent+"  - not: a field")
				default:
					rows = append(rows, row+` "a: b"`)
				}
			}
		}
		fields("", "", 0)
		text := strings.Join(rows, "\n")
		documents, problem := parse([]byte(text))
		if problem != nil {
			t.Fatalf("seed %d: %v in\n%s", seed, problem, text)
		}
		for row := range rows {
			got := ""
			for b := outline(rows, row); b != nil && b.parent != nil; b = b.parent {
				if b.key == "-" {
					got = fmt.Sprintf("[%d]%s", slices.Index(b.parent.children, b), got)
				} else {
					got = "." + b.key + got
				}
			}
			if got != paths[row] || got != "" && placeOf(documents[0]).line(got) != row+1 {
				t.Fatalf("seed %d: row %d is %q, want %q in\n%s", seed, row, got, paths[row], text)
			}
		}
	}
}
