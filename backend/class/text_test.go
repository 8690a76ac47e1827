package class

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
)

func TestNamesInAnyScriptAreKept(t *testing.T) {
	for typed, want := range map[string]string{
		"  学习者 一 ": "学习者 一", "می\u200cخوانم": "می\u200cخوانم", "e\u0301": "é", "a\r\n\tb": "a b", "\u202eabc\x1b": "abc", "<b>&": "<b>&", "🦊": "🦊",
		"": "", " \u200b ": "", strings.Repeat("あ", 60): strings.Repeat("あ", 60), strings.Repeat("a", 61): "",
	} {
		if got, err := cleanName(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q (%v), want %q", typed, got, err, want)
		}
	}
}

func TestNoCellOfANameIsAFormula(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(7, 2)), []string{"=", "+", "-", "@", "＝", ";", " ", "\t", "\r", `"`, "a", "1", "字"}
	for range 5000 {
		typed := ""
		for range 1 + random.IntN(6) {
			typed += pieces[random.IntN(len(pieces))]
		}
		name, _ := cleanName(typed)
		cell := inert(name)
		for part := range strings.SplitSeq(cell, ";") {
			if strings.IndexAny(strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' }), "=+-@＝") == 0 {
				t.Fatalf("%q becomes %q", typed, cell)
			}
		}
		if strings.ReplaceAll(cell, "'", "") != name {
			t.Fatalf("%q becomes %q", name, cell)
		}
	}
}

func TestACodeIsForgivingToType(t *testing.T) {
	code := newCode(nil)
	if typed := " " + strings.ToLower(code[:3]) + " - " + code[3:]; plainCode(typed) != code || !IsGuessable(typed+strings.Repeat(" ", 40)) || len(code) != codeLength {
		t.Errorf("%q is read as %q, not %q", typed, plainCode(typed), code)
	}
}
