package controlplane

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ManifestFile is where a component's manifest belongs.
func (p *Plane) ManifestFile(c Component) string { return p.path(c.manifestFile()) }

// Flag returns the last value that a component's manifest gives a flag, which is
// named without dashes. It is empty if the flag is absent, and "true" if it is bare.
func (p *Plane) Flag(c Component, name string) (value string, _ error) {
	_, lists, err := p.readArguments(c)
	for _, list := range lists {
		for i := range list.Content {
			if found, width := flagAt(list.Content[i:], name); width > 0 {
				value = found
			}
		}
	}
	return value, err
}

// SetFlags changes flags in a component's manifest, and keeps its comments. An
// empty value removes the flag.
func (p *Plane) SetFlags(c Component, flags map[string]string) error {
	document, lists, err := p.readArguments(c)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		var wanted []*yaml.Node
		if flags[name] != "" {
			wanted = append(wanted, &yaml.Node{Kind: yaml.ScalarNode, Value: "--" + name + "=" + flags[name]})
		}
		for _, list := range lists {
			var kept []*yaml.Node
			for rest := list.Content; len(rest) > 0; {
				_, width := flagAt(rest, name)
				if width == 0 {
					kept = append(kept, rest[0])
				} else if wanted != nil {
					rest[0].Value = wanted[0].Value
					kept, wanted = append(kept, rest[0]), nil
				}
				rest = rest[max(width, 1):]
			}
			list.Content = kept
		}
		lists[0].Content = append(lists[0].Content, wanted...)
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(document); err != nil {
		return err
	}
	return save(p.ManifestFile(c), text.Bytes())
}

// flagAt returns the value of a flag that begins arguments, and how many it takes.
func flagAt(arguments []*yaml.Node, name string) (value string, width int) {
	if value, ok := strings.CutPrefix(arguments[0].Value, "--"+name+"="); ok {
		return value, 1
	}
	switch {
	case arguments[0].Value != "--"+name:
		return "", 0
	case len(arguments) > 1 && !strings.HasPrefix(arguments[1].Value, "-"):
		return arguments[1].Value, 2
	}
	return "true", 1
}

// readArguments returns a manifest, and in it the first container's command and args.
func (p *Plane) readArguments(c Component) (document *yaml.Node, lists []*yaml.Node, _ error) {
	text, err := os.ReadFile(p.ManifestFile(c))
	if err != nil {
		return nil, nil, err
	}
	document = new(yaml.Node)
	if err := yaml.Unmarshal(text, document); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.manifestFile(), err)
	}
	container := first(field(field(first(document), "spec"), "containers"))
	for _, name := range []string{"command", "args"} {
		if list := field(container, name); list.Kind == yaml.SequenceNode {
			lists = append(lists, list)
		}
	}
	if lists == nil {
		return nil, nil, fmt.Errorf("%s has no container with a command", c.manifestFile())
	}
	return document, lists, nil
}

func first(node *yaml.Node) *yaml.Node {
	if len(node.Content) == 0 {
		return new(yaml.Node)
	}
	return node.Content[0]
}

func field(node *yaml.Node, name string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == name {
			return node.Content[i+1]
		}
	}
	return new(yaml.Node)
}

// DataDir is the directory that a member's manifest names, or else its usual one.
// The learner may have named one outside the control plane's.
func (p *Plane) DataDir(member Component) string {
	dir, _ := p.Flag(member, "data-dir")
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return p.path(cmp.Or(dir, member.usualDataDir()))
}
