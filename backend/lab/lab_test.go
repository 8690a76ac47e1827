package lab

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"controlplane.example/playground/backend/wire"
)

// shelfWith holds the starter as "good", and as "mine" with each of its files edited.
func shelfWith(t *testing.T, edit func(name, text string) string) Shelf {
	t.Helper()
	files := fstest.MapFS{}
	for _, term := range []string{"pod", "deployment"} {
		files["glossary/"+term+".md"] = &fstest.MapFile{Data: []byte("# " + term + "\n\nA thing.\n")}
	}
	for _, name := range []string{manifestFile, lessonFile, "files/web.yaml"} {
		text, err := fs.ReadFile(starter, "starter/"+name)
		if err != nil {
			t.Fatal(err)
		}
		files["good/"+name], files["mine/"+name] = &fstest.MapFile{Data: text}, &fstest.MapFile{Data: []byte(edit(name, string(text)))}
	}
	return Shelf{FS: files, Name: "shelf"}
}

func unchanged(_, text string) string { return text }

func TestAFaultyLabGetsItsFileLineAndCause(t *testing.T) {
	for _, c := range []struct{ file, old, new, cause string }{
		{manifestFile, "level: beginner", "level: easy", "the level is one of"},
		{manifestFile, "level: beginner", "grade: beginner", `the key "grade" is not known`},
		{manifestFile, "minutes: 5", "minutes: five", "five"},
		{manifestFile, "level: beginner", "topology: {etcdMembers: 9}\nlevel: beginner", "9"},
		{manifestFile, "  ready: ", "  trace: ", "cannot name an expression"},
		{manifestFile, "readyPods(", "redyPods(", "redyPods"},
		{manifestFile, "  kubectl apply", "  kubectl ) apply", "bash cannot read this"},
		{lessonFile, "kind: do", "kind: act", "the kind is"},
		{lessonFile, "look: [workloads]", "look: [moon]", "nothing to look at"},
		{lessonFile, "size(ready) == 2", "size(ready) + 2", "not true or false"},
		{lessonFile, "{{ names(ready) }}", "{{ names(redy) }}", "redy"},
		{lessonFile, "(term:pod)", "(term:pea)", "the glossary has no pea.md"},
		{lessonFile, "(term:pod)", "(javascript:alert(1))", "a link starts with"},
		{lessonFile, "Two would be enough.", "<script>alert(1)</script>", "HTML and images are not allowed"},
		{lessonFile, "Two would be enough.", "A <img src=x onerror=alert(1)>", "HTML and images are not allowed"},
		{lessonFile, "Two would be enough.", "![x](https://example.com/x.png)", "HTML and images are not allowed"},
		{lessonFile, "Two would be enough.", strings.Repeat(">", 30) + " deep", "nested more than"},
		{lessonFile, "### Why", "### Because", `not "Because"`},
		{lessonFile, "```sh\nkubectl scale", "```sh twice\nkubectl scale", `not "twice"`},
	} {
		t.Run(c.cause, func(t *testing.T) {
			line := 0
			library := Load(shelfWith(t, func(name, text string) string {
				if before, _, found := strings.Cut(text, c.old); name == c.file && found {
					line = 1 + strings.Count(before, "\n")
					return strings.Replace(text, c.old, c.new, 1)
				}
				return text
			}))
			want := fmt.Sprintf("shelf/mine/%s:%d: ", c.file, line)
			if !slices.ContainsFunc(library.Problems, func(p string) bool { return strings.HasPrefix(p, want) && strings.Contains(p, c.cause) }) {
				t.Errorf("want %s…%s, got %q", want, c.cause, library.Problems)
			}
			if _, err := library.Find("good"); err != nil {
				t.Errorf("the other lab did not load: %v", err)
			}
			if _, err := library.Find("mine"); err == nil || !strings.Contains(err.Error(), "is faulty") {
				t.Errorf("the faulty lab gives %v", err)
			}
		})
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameLab(t *testing.T) {
	want, err := Load(shelfWith(t, unchanged)).Find("mine")
	if err != nil {
		t.Fatal(err)
	}
	for name, edit := range map[string]func(string, string) string{
		"CRLF and BOM": func(_, text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"no final newline": func(name, text string) string {
			return map[bool]string{true: strings.TrimSpace(text), false: text}[name != "files/web.yaml"]
		},
		"comments and empty documents": func(name, text string) string {
			return text + map[string]string{manifestFile: "# The end\n---\n---\n", lessonFile: "\n<!-- a note -->\n"}[name]
		},
	} {
		if got, err := Load(shelfWith(t, edit)).Find("mine"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the lab differs (%v)", name, err)
		}
	}
}

func TestAFileAboveTheLimitIsRefused(t *testing.T) {
	library := Load(shelfWith(t, func(_, text string) string { return text + strings.Repeat("\n", maxFile) }))
	if _, err := library.Find("mine"); err == nil || !strings.Contains(err.Error(), "256 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedLabLoadsOrSaysWhere(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 40))
	pieces := []string{"", "\n", "```", "## ", "### ", "{{", "}}", ": ", "- ", "[", "](", "<", "\t", "\x00", "\xff", "&a ", "*a", "---\n", "| a |\n|-|\n"}
	for round := range 300 {
		shelf := shelfWith(t, func(_, text string) string {
			for range random.IntN(3) {
				at := random.IntN(len(text))
				text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(len(text), at+random.IntN(12)):]
			}
			return text
		})
		shelf.Only = "mine"
		library := Load(shelf)
		if (len(library.Labs) == 1) == (len(library.Problems) > 0) {
			t.Fatalf("round %d: %d labs, with the problems %q", round, len(library.Labs), library.Problems)
		}
		for _, problem := range library.Problems {
			if !strings.HasPrefix(problem, "shelf/mine/") {
				t.Fatalf("round %d: %q names no file", round, problem)
			}
		}
	}
}

func TestExpectedOutputIgnoresSpacingAndGaps(t *testing.T) {
	printed := "NAME     READY\nweb-1x   0/1    Pending\n"
	for line, isThere := range map[string]bool{"web-… 0/1 Pending": true, "NAME READY": true, "Pending…web": false, "READY web-1x": false, "web-… 1/1": false} {
		if missing := (Command{Output: []string{line}}).Missing(printed); (missing == "") != isThere {
			t.Errorf("%q: missing is %q", line, missing)
		}
	}
}

func TestAValueInAnExplanationStaysText(t *testing.T) {
	found, err := Load(shelfWith(t, func(_, text string) string {
		return strings.Replace(text, "why: That lasts", "why: There are {{ size(ready) }}. That lasts", 1)
	})).Find("mine")
	if err != nil {
		t.Fatal(err)
	}
	why := found.Lessons[0].Steps[0].Options[0].Why([]string{"[x](https://example.com)"})
	if nodes := why[0].Children; len(nodes) != 1 || nodes[0].Kind != wire.ProseText || !strings.HasPrefix(nodes[0].Text, "There are [x](https://example.com).") {
		t.Errorf("got %+v", why)
	}
}
