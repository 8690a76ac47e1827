package redact

import (
	"reflect"
	"regexp"
)

// lastApplied is the annotation in which kubectl repeats a whole object, escaped once more.
const lastApplied = "last-applied-configuration"

var credentialField = regexp.MustCompile(`(?i)(?:^|[-_./]|~1)(?:` + credentialName + `|` + lastApplied + `)$`)

// Field returns a copy of decoded JSON without its credentials. Text under a name or a path such
// as "password" is withheld, whatever it is.
func (r *Redactor) Field(name string, value any) any {
	switch value := value.(type) {
	case string:
		if value != "" && credentialField.MatchString(name) {
			return Withheld
		}
		return r.Text(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = r.Field("", item)
		}
		return list
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, item := range value {
			fields[r.Text(name)] = r.Field(name, item)
		}
		return fields
	}
	return value
}

// Value redacts every string that can be reached from a pointer, so that a new field of a message
// is covered without a thought. What the value shares with others is copied, and not changed.
// Named string types are taken for enumerations, and stay.
func (r *Redactor) Value(pointer any) { r.walk(reflect.ValueOf(pointer).Elem()) }

func (r *Redactor) walk(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	copyOf := func(original reflect.Value) reflect.Value {
		fresh := reflect.New(original.Type()).Elem()
		fresh.Set(original)
		r.walk(fresh)
		return fresh
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(r.Text(v.String()))
		}
	case reflect.Interface:
		v.Set(reflect.ValueOf(r.Field("", v.Interface())))
	case reflect.Pointer:
		v.Set(copyOf(v.Elem()).Addr())
	case reflect.Struct:
		for i := range v.NumField() {
			r.walk(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	case reflect.Map:
		fresh := reflect.MakeMap(v.Type())
		for key, item := range v.Seq2() {
			fresh.SetMapIndex(copyOf(key), copyOf(item))
		}
		v.Set(fresh)
	default:
	}
}
