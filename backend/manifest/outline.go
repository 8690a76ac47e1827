package manifest

import (
	"regexp"
	"strings"
)

// branch is a field or a list item of block-style YAML. It is read from the
// indentation alone, because a text that is being typed seldom parses.
type branch struct {
	// key is "-" for an item.
	key, value string
	column     int
	parent     *branch
	children   []*branch
}

var (
	outlineRow = regexp.MustCompile(`^( *(?:-(?: +|$))*)(?:["']?([^\s"'#{\[][^"'#]*?)["']? *:(?:\s+(.*))?$)?`)
	rowComment = regexp.MustCompile(`(^|\s)#.*`)
)

// outline returns the branch of the field on one row of a document. It returns nil
// if the row has none, or is inside another field's value.
func outline(rows []string, wanted int) *branch {
	last := &branch{column: -1}
	var found *branch
	for i, row := range rows {
		content := strings.TrimLeft(row, " ")
		if content == "" || content[0] == '#' || last.value != "" && len(row)-len(content) > last.column {
			continue
		}
		match := outlineRow.FindStringSubmatch(row)
		for column, char := range match[1] {
			if char == '-' {
				last = last.attach(&branch{key: "-", column: column})
			}
		}
		if match[2] == "" {
			if last.key == "-" {
				last.value = plainValue(row[len(match[1]):])
			}
			continue
		}
		last = last.attach(&branch{key: match[2], value: plainValue(match[3]), column: len(match[1])})
		if i == wanted {
			found = last
		}
	}
	return found
}

func plainValue(text string) string {
	value := strings.TrimSpace(rowComment.ReplaceAllString(text, ""))
	// An anchor alone is followed by the value's own rows.
	if strings.HasPrefix(value, "&") && !strings.Contains(value, " ") {
		return ""
	}
	return value
}

// attach adds next, which follows b in the text, to its parent.
func (b *branch) attach(next *branch) *branch {
	// A list's dashes may stand in the column of its key.
	for b.column > next.column || b.column == next.column && (next.key != "-" || b.key == "-") {
		b = b.parent
	}
	next.parent, b.children = b, append(b.children, next)
	return next
}

// get returns the value of a field of b, and whether b has the field.
func (b *branch) get(key string) (string, bool) {
	for _, child := range b.children {
		if child.key == key {
			return strings.Trim(child.value, `"'`), true
		}
	}
	return "", false
}

// isObject reports whether b is a whole document or an item of a List.
func (b *branch) isObject() bool {
	return b.parent == nil || b.key == "-" && b.parent.key == "items" && b.parent.parent.parent == nil
}
