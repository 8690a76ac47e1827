package link

import (
	"fmt"
	"slices"
	"strings"
)

// Groups is a partition: only those in one group reach each other. Whoever is in no
// group is with the others that are in none.
type Groups [][]string

// ParseGroups reads text such as "a,b/c".
func ParseGroups(text string) Groups {
	var groups Groups
	for group := range strings.SplitSeq(text, "/") {
		if names := strings.FieldsFunc(group, func(r rune) bool { return r == ',' || r == ' ' }); len(names) > 0 {
			groups = append(groups, names)
		}
	}
	return groups
}

// Complete checks the groups against all the members, and adds a group of the rest.
func (g Groups) Complete(members []string) (Groups, error) {
	rest := slices.Clone(members)
	for _, name := range slices.Concat(g...) {
		at := slices.Index(rest, name)
		switch {
		case !slices.Contains(members, name):
			return nil, fmt.Errorf("there is no member %q; the members are %s", name, strings.Join(members, ", "))
		case at < 0:
			return nil, fmt.Errorf("%s is named twice", name)
		}
		rest = slices.Delete(rest, at, at+1)
	}
	if len(rest) > 0 {
		g = append(slices.Clone(g), rest)
	}
	if len(g) < 2 {
		return nil, fmt.Errorf("a partition needs two groups or more, parted by a slash; the members are %s", strings.Join(members, ", "))
	}
	return g, nil
}

// Separates reports whether two members are in different groups.
func (g Groups) Separates(a, b string) bool {
	return slices.ContainsFunc(g, func(group []string) bool { return slices.Contains(group, a) != slices.Contains(group, b) })
}

// String is the text that [ParseGroups] reads.
func (g Groups) String() string {
	var groups []string
	for _, group := range g {
		groups = append(groups, strings.Join(group, ","))
	}
	return strings.Join(groups, "/")
}
