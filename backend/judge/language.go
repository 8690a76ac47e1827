package judge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Language is CEL with the playground's names and a lab's own.
type Language struct{ env *cel.Env }

// NewLanguage returns one in which expressions can be verified.
func NewLanguage(names []string) (*Language, error) { return newLanguage(nil, names) }

// IsReserved reports whether every expression already has a name.
func IsReserved(name string) bool { return variables[name] != nil }

func newLanguage(j *Judge, names []string) (*Language, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Bindings(), ext.Strings(), ext.Lists(), ext.Math(), ext.Sets(), ext.Encoders(), ext.TwoVarComprehensions(), ext.Regex(),
	}
	for name := range variables {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	for _, name := range names {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	for _, f := range functions {
		options = append(options, cel.Function(f.name, cel.Overload(fmt.Sprint(f.name, len(f.takes)), f.takes, f.gives, cel.FunctionBinding(func(values ...ref.Val) ref.Val {
			var given arguments
			for _, value := range values {
				text, _ := value.(types.String)
				given.values, given.text = append(given.values, value), append(given.text, string(text))
			}
			return wrap(f.call(j.look, given))
		}))))
	}
	env, err := cel.NewEnv(options...)
	return &Language{env}, err
}

func (l *Language) compile(expression string) (*cel.Ast, error) {
	tree, issues := l.env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, errors.New(strings.TrimSuffix(first.Message, " (in container '')"))
	}
	return tree, nil
}

// Verify refuses an expression that cannot have a value, or as a condition no truth value.
func (l *Language) Verify(expression string, condition bool) error {
	tree, err := l.compile(expression)
	if err == nil && condition && !tree.OutputType().IsAssignableType(cel.BoolType) {
		return fmt.Errorf("it gives %s, not true or false", tree.OutputType())
	}
	return err
}

type arguments struct {
	values []ref.Val
	text   []string
}

// object returns the first argument's fields.
func (a arguments) object() map[string]any {
	if fields, ok := a.values[0].Value().(map[string]any); ok {
		return fields
	}
	value, _ := plain(a.values[0], nil)
	fields, _ := value.(map[string]any)
	return fields
}

func strs(count int) []*cel.Type { return slices.Repeat([]*cel.Type{cel.StringType}, count) }

var (
	anything = []*cel.Type{cel.DynType}
	list     = cel.ListType(cel.DynType)
	withText = []*cel.Type{cel.DynType, cel.StringType}
)

var functions = []struct {
	name  string
	takes []*cel.Type
	gives *cel.Type
	call  func(*look, arguments) (any, error)
}{
	{"get", strs(3), cel.DynType, func(l *look, a arguments) (any, error) { return l.objects.get(a.text[0], a.text[1], a.text[2]) }},
	{"found", strs(3), cel.BoolType, func(l *look, a arguments) (any, error) {
		_, err := l.objects.get(a.text[0], a.text[1], a.text[2])
		return err == nil, nil
	}},
	{"objects", strs(2), list, func(l *look, a arguments) (any, error) { return l.objects.list(a.text[0], a.text[1], "") }},
	{"objects", strs(3), list, func(l *look, a arguments) (any, error) { return l.objects.list(a.text[0], a.text[1], a.text[2]) }},
	{"pods", strs(2), list, func(l *look, a arguments) (any, error) { return l.objects.list("Pod", a.text[0], a.text[1], isStaying) }},
	{"readyPods", strs(2), list, func(l *look, a arguments) (any, error) {
		return l.objects.list("Pod", a.text[0], a.text[1], isStaying, isReady)
	}},
	{"history", strs(3), list, func(l *look, a arguments) (any, error) {
		return l.objects.history(a.text[0], a.text[1], a.text[2], l.began.revision), nil
	}},
	{"stored", strs(1), cel.StringType, func(l *look, a arguments) (any, error) { return l.objects.stored(a.text[0]), nil }},
	{"condition", withText, cel.StringType, func(_ *look, a arguments) (any, error) { return condition(a.object(), a.text[1]), nil }},
	{"rolledOut", anything, cel.BoolType, func(_ *look, a arguments) (any, error) { return isRolledOut(a.object()), nil }},
	{"selects", []*cel.Type{cel.DynType, cel.DynType}, cel.BoolType, func(_ *look, a arguments) (any, error) {
		return selects(a.object(), arguments{values: a.values[1:]}.object())
	}},
	{"names", []*cel.Type{list}, cel.ListType(cel.StringType), func(_ *look, a arguments) (any, error) {
		names := []string{}
		for _, item := range items(a.values[0]) {
			names = append(names, (&unstructured.Unstructured{Object: arguments{values: []ref.Val{item}}.object()}).GetName())
		}
		return names, nil
	}},
	{"quantity", anything, cel.DoubleType, func(_ *look, a arguments) (any, error) {
		amount, err := resource.ParseQuantity(words(a.values[0]))
		return amount.AsFloat64Slow(), err
	}},
	{"signal", strs(1), cel.StringType, func(l *look, a arguments) (any, error) { return l.world.Signal(a.text[0]) }},
	{"flag", strs(2), cel.StringType, func(l *look, a arguments) (any, error) {
		return l.world.Flag(a.text[0], strings.TrimLeft(a.text[1], "-"))
	}},
	{"file", strs(1), cel.StringType, func(l *look, a arguments) (any, error) {
		text, err := l.world.File(a.text[0])
		return strings.ToValidUTF8(text, "\uFFFD"), err
	}},
	{"can", strs(4), cel.BoolType, func(l *look, a arguments) (any, error) {
		return l.ask(question("can", a.text), func() (any, error) { return l.world.Can(l.ctx, a.text[0], a.text[1], a.text[2], a.text[3]) })
	}},
	{"refusal", strs(1), cel.StringType, func(l *look, a arguments) (any, error) {
		return l.ask(question("refusal", a.text), func() (any, error) { return l.world.Refusal(l.ctx, a.text[0]) })
	}},
	{"reaches", withText, cel.BoolType, func(l *look, a arguments) (any, error) {
		from, _, _ := unstructured.NestedString(a.object(), "status", "podIP")
		if from == "" {
			return nil, errors.New(noField + "podIP")
		}
		return l.ask(question("reaches", []string{from, a.text[1]}), func() (any, error) { return l.world.Reaches(l.ctx, from, a.text[1]) })
	}},
}
