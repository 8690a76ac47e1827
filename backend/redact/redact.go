// Package redact takes credentials out of text: values that it is told of, and text that has
// the shape of a key or a token.
//
// It finds a value as it is, escaped, in hex, and within base64. It cannot find one that has been
// changed in any other way, so a caller leaves out whole whatever a program may have printed.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Withheld stands in for what is taken out.
	Withheld = "(withheld)"
	// Shortest is the least length of a value that is looked for. A shorter one, such as "true",
	// occurs by chance, and the gaps would give it away.
	Shortest = 6
	// shortestLine is the same for one line of a longer value.
	shortestLine = 16
	// layers is how often base64 within base64 is opened.
	layers = 2
	// remembered bounds the bytes of text whose results are kept, since most text repeats.
	remembered = 8 << 20
)

// credentialName ends the name of a field, a flag or a variable that holds a credential.
const credentialName = `(?:token|password|passwd|secret|key-data)`

// shapes keep their first group. A match holds one of the hints, in lower case, which are far
// quicker to look for.
var shapes = []struct {
	hints   []string
	pattern *regexp.Regexp
}{
	{[]string{"private key"}, regexp.MustCompile(`(?s)()-----BEGIN [A-Z0-9 ]*PRIVATE KEY.*?(?:-----END [A-Z0-9 ]*-----|$)`)},
	// A JSON web token, as service accounts and OIDC have.
	{[]string{"eyj"}, regexp.MustCompile(`()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	{[]string{"bearer ", "basic "}, regexp.MustCompile(`((?:Bearer|bearer|Basic) +)[\w.~+/=-]{12,}`)},
	{[]string{"://"}, regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+(@)`)},
	{
		[]string{"token", "passw", "secret", "key-data"},
		regexp.MustCompile(`(?im)((?:^\s*|[-_"'{?&]|[,-] )` + credentialName + `\\?["']?(?:=|: +|":))(?:\\?"[^"\n]+"|'[^'\n]+'|[^\s"'{\[,&][^\s"',&]*)`),
	},
	// A bootstrap token.
	{[]string{"."}, regexp.MustCompile(`()\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)},
	// Each of the playground's own tokens is a crypto/rand.Text.
	{[]string{""}, regexp.MustCompile(`()\b[A-Z2-7]{26}\b`)},
}

// encoded matches base64 of either alphabet, also when its lines are wrapped.
var encoded = regexp.MustCompile(`(?:[\w+/-]{60,}\r?\n[ \t]*)*[\w+/-]+={0,2}`)

// Redactor is for one goroutine.
type Redactor struct {
	known *strings.Replacer
	seen  map[string]string
	size  int
}

// New returns a redactor that withholds the secrets, and replaces each key of aliases with its value.
func New(secrets []string, aliases map[string]string) *Redactor {
	replacements := map[string]string{}
	maps.Copy(replacements, aliases)
	for _, secret := range secrets {
		for _, form := range formsOf(secret) {
			replacements[form] = Withheld
		}
	}
	var pairs []string
	// Of two that start at one place, a replacer takes the first.
	for _, old := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, old, replacements[old])
	}
	return &Redactor{known: strings.NewReplacer(pairs...), seen: map[string]string{}}
}

func formsOf(secret string) []string {
	if secret = strings.TrimSpace(secret); len(secret) < Shortest {
		return nil
	}
	inJSON, _ := json.Marshal(secret)
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forms := []string{
		secret, unquote(string(inJSON)), unquote(strconv.Quote(secret)),
		url.QueryEscape(secret), url.PathEscape(secret), hex.EncodeToString([]byte(secret)),
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}

// Text returns a text without its credentials.
func (r *Redactor) Text(text string) string {
	clean, isSeen := r.seen[text]
	if !isSeen {
		if r.size += len(text); r.size > remembered {
			r.seen, r.size = map[string]string{}, len(text)
		}
		clean = r.clean(text, layers)
		r.seen[text] = clean
	}
	return clean
}

func (r *Redactor) clean(text string, layers int) string {
	if len(text) < Shortest {
		return text
	}
	text = r.known.Replace(text)
	lower := strings.ToLower(text)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = shape.pattern.ReplaceAllString(text, "${1}"+Withheld+"${2}")
		}
	}
	if layers == 0 {
		return text
	}
	return encoded.ReplaceAllStringFunc(text, func(run string) string {
		if r.hides(run, layers-1) {
			return Withheld
		}
		return run
	})
}

var toStandard = strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "", "\t", "", "\r", "", "\n", "")

// hides reports whether base64 holds a credential. It may start anywhere in the run, as after "key-".
func (r *Redactor) hides(run string, layers int) bool {
	run = toStandard.Replace(run)
	for skip := 0; skip < 4 && len(run)-skip >= base64.RawStdEncoding.EncodedLen(Shortest); skip++ {
		// Only a last character can be at fault, and all before it is returned.
		decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:])
		if plain := string(decoded); r.known.Replace(plain) != plain || isLegible(decoded) && r.clean(plain, layers) != plain {
			return true
		}
	}
	return false
}

// isLegible reports whether there is a stretch of ASCII that could be a credential. What was not
// base64 decodes to noise, which seldom has one.
func isLegible(decoded []byte) bool {
	stretch := 0
	for _, b := range decoded {
		if stretch++; b < ' ' || b > '~' {
			stretch = 0
		} else if stretch == 2*Shortest {
			return true
		}
	}
	return false
}
