package manifest

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// place is one object's part of the text.
type place struct {
	node *yaml.Node
	// before is how many lines of the manifest precede its document.
	before int
}

// placeOf parses a document again, for its positions.
func placeOf(d document) place {
	var root yaml.Node
	if yaml.Unmarshal(d.text, &root) != nil || len(root.Content) == 0 {
		return place{&yaml.Node{Line: 1 + leadingLines(d.text)}, d.line - 1}
	}
	return place{root.Content[0], d.line - 1}
}

// item returns the place of a List's item.
func (p place) item(index int) place {
	if _, items := entry(p.node, "items"); items != nil && index < len(items.Content) {
		p.node = items.Content[index]
	}
	return p
}

// line returns the line of a field such as spec.containers[0].image. For a field
// that is missing it is the line of the nearest parent.
func (p place) line(field string) int {
	path := strings.NewReplacer("[", ".", "]", "").Replace(strings.TrimPrefix(field, "."))
	return p.before + descend(p.node, p.node.Line, path)
}

// descend returns the deepest line on a dotted path.
func descend(node *yaml.Node, line int, path string) int {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if key, value := entry(node, path); key != nil {
		return descend(value, key.Line, strings.TrimPrefix(path[len(key.Value):], "."))
	}
	head, rest, _ := strings.Cut(path, ".")
	if index, err := strconv.Atoi(head); err == nil && node.Kind == yaml.SequenceNode && index >= 0 && index < len(node.Content) {
		return descend(node.Content[index], node.Content[index].Line, rest)
	}
	return line
}

// entry returns the longest key that starts the path, since keys can hold dots.
func entry(mapping *yaml.Node, path string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		k := mapping.Content[i]
		starts := k.Value != "" && (path == k.Value || strings.HasPrefix(path, k.Value+"."))
		if starts && (key == nil || len(k.Value) >= len(key.Value)) {
			key, value = k, mapping.Content[i+1]
		}
	}
	return key, value
}
