package fault

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"controlplane.example/playground/backend/wire"
)

// Catalogue lists every fault with the targets that it has now.
func (i *Injector) Catalogue() []wire.FaultKind {
	var kinds []wire.FaultKind
	for _, d := range i.Definitions {
		d.FaultKind.Targets, d.Once = append([]string{}, d.Targets()...), d.Heal == nil
		kinds = append(kinds, d.FaultKind)
	}
	return kinds
}

// resolve returns the definition of a request, and the request with its defaults.
// The target may be left out where there is only one.
func (i *Injector) resolve(request wire.Fault) (Definition, wire.Fault, error) {
	var names, targets []string
	owners := map[string]Definition{}
	for _, d := range i.Definitions {
		if !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
		if d.Name == request.Name {
			for _, target := range d.Targets() {
				targets, owners[target] = append(targets, target), d
			}
		}
	}
	if request.Target == "" && len(targets) == 1 {
		request.Target = targets[0]
	}
	d, found := owners[request.Target]
	var err error
	switch {
	case !slices.Contains(names, request.Name):
		err = fmt.Errorf("there is no fault %q; the faults are %s", request.Name, list(names))
	case request.Target == "":
		err = fmt.Errorf("%s needs a target; its targets are %s", request.Name, list(targets))
	case !found:
		err = fmt.Errorf("%s has no target %q; its targets are %s", request.Name, request.Target, list(targets))
	default:
		request.Options, err = d.settle(request.Options)
	}
	return d, wire.Fault{Name: request.Name, Target: request.Target, Options: request.Options, Hidden: request.Hidden}, err
}

func (d Definition) settle(given map[string]string) (map[string]string, error) {
	options := map[string]string{}
	var flags []string
	for _, option := range d.Options {
		flags = append(flags, "--"+option.Name)
		options[option.Name] = cmp.Or(given[option.Name], option.Default)
		if err := check(option, options[option.Name]); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := options[name]; !known {
			return nil, fmt.Errorf("%s has no option %q; its options are %s", d.Name, "--"+name, list(flags))
		}
	}
	return options, nil
}

func check(option wire.FaultOption, value string) error {
	if len(option.Choices) > 0 && !slices.Contains(option.Choices, value) {
		return fmt.Errorf("--%s cannot be %q; its values are %s", option.Name, value, list(option.Choices))
	}
	if option.Max == "" {
		return nil
	}
	least, _ := time.ParseDuration(option.Min)
	most, _ := time.ParseDuration(option.Max)
	if d, err := time.ParseDuration(value); err != nil || d < least || d > most {
		return fmt.Errorf("--%s cannot be %q; it is a duration from %s to %s, such as %s", option.Name, value, cmp.Or(option.Min, "0s"), option.Max, option.Default)
	}
	return nil
}

func (d Definition) tell(f wire.Fault) string {
	if d.Tell != nil {
		return d.Tell(f)
	}
	return fmt.Sprintf("%s. %s", Title(f), d.Summary)
}

// Title names a fault in a few words.
func Title(f wire.Fault) string { return f.Name + " on " + f.Target }

func list(words []string) string { return cmp.Or(strings.Join(words, ", "), "none") }
