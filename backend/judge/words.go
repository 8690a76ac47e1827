package judge

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// longestValue bounds a value in a sentence, in characters.
const longestValue = 600

var hole = regexp.MustCompile(`(?s)\{\{(.+?)\}\}`)

// Fill returns a text in which each {{ EXPRESSION }} is replaced by what value gives for it.
func Fill(text string, value func(expression string) string) string {
	return hole.ReplaceAllStringFunc(text, func(match string) string { return value(strings.TrimSpace(match[2 : len(match)-2])) })
}

// Holes returns the expressions that Fill would ask for.
func Holes(text string) (expressions []string) {
	Fill(text, func(expression string) string {
		expressions = append(expressions, expression)
		return ""
	})
	return expressions
}

// words returns a value as it reads in a sentence.
func words(value ref.Val) string {
	var text string
	switch v := value.(type) {
	case types.Double:
		text = strconv.FormatFloat(math.Round(float64(v)*1000)/1000, 'f', -1, 64)
	case traits.Lister:
		var parts []string
		for _, item := range items(v) {
			parts = append(parts, words(item))
		}
		switch last := len(parts) - 1; {
		case last < 0:
			text = "none"
		case last == 0:
			text = parts[0]
		default:
			text = strings.Join(parts[:last], ", ") + " and " + parts[last]
		}
	default:
		text = fmt.Sprint(value.Value())
	}
	if runes := []rune(text); len(runes) > longestValue {
		return string(runes[:longestValue]) + "…"
	}
	return text
}

func items(list ref.Val) (all []ref.Val) {
	for each := list.(traits.Lister).Iterator(); each.HasNext() == types.True; {
		all = append(all, each.Next())
	}
	return all
}
