package judge

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"google.golang.org/protobuf/types/known/structpb"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

var jsonValue = reflect.TypeFor[*structpb.Value]()

// look is one view of the cluster, in which each variable has one value.
type look struct {
	*Judge
	ctx       context.Context
	names     []string
	variables map[string]any
	// componentNews is set once an expression has asked for the components.
	componentNews <-chan struct{}
}

func (j *Judge) looking(ctx context.Context, let map[string]string, do func(*look)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l := &look{Judge: j, ctx: ctx, variables: map[string]any{}}
	maps.Copy(l.variables, j.memory.Remembered)
	for name, expression := range let {
		var entered bool
		value := lazy(func() (any, error) { return l.evaluate(expression) })
		l.variables[name] = func() ref.Val {
			if entered {
				return types.NewErr("%s is defined by itself", name)
			}
			entered = true
			defer func() { entered = false }()
			return value()
		}
	}
	l.names = slices.Sorted(maps.Keys(l.variables))
	for name, read := range variables {
		l.variables[name] = lazy(func() (any, error) { return read(l) })
	}
	j.look = l
	j.objects.refresh()
	do(l)
}

func lazy(read func() (any, error)) func() ref.Val {
	return sync.OnceValue(func() ref.Val { return wrap(read()) })
}

func wrap(value any, err error) ref.Val {
	if err != nil {
		return types.WrapErr(err)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func (l *look) evaluate(expression string) (ref.Val, error) {
	program := l.programs[expression]
	if program == nil {
		language, err := newLanguage(l.Judge, l.names)
		if err != nil {
			return nil, err
		}
		tree, err := language.compile(expression)
		if err == nil {
			program, err = language.env.Program(tree, cel.InterruptCheckFrequency(1000))
		}
		if err != nil {
			return nil, err
		}
		l.programs[expression] = program
	}
	value, _, err := program.ContextEval(l.ctx, l.variables)
	return value, err
}

// variables are the names that every expression has.
var variables = map[string]func(*look) (any, error){
	"trace":   func(l *look) (any, error) { return l.events.after(0), nil },
	"recent":  func(l *look) (any, error) { return l.events.after(l.began.seq), nil },
	"faults":  func(l *look) (any, error) { return l.world.Faults(), nil },
	"seconds": func(l *look) (any, error) { return int64(time.Since(l.began.time).Seconds()), nil },
	"traffic": func(l *look) (any, error) {
		all, run := l.world.Traffic()
		succeeded, failed := all.Succeeded-l.began.traffic.Succeeded, all.Failed-l.began.traffic.Failed
		return map[string]int{"succeeded": succeeded, "failed": failed, "streak": min(run.Succeeded, succeeded), "failing": min(run.Failed, failed)}, nil
	},
	"components": func(l *look) (any, error) {
		components, news := l.world.Components()
		l.componentNews = news
		byName := map[string]any{}
		for _, c := range components {
			fields := withDefaults(generic(c), map[string]any{"standby": false, "message": "", "pid": 0})
			if c.Program == "etcd" {
				fields["member"] = withDefaults(fields["member"], map[string]any{"leader": false, "learner": false})
			}
			byName[c.Name] = fields
		}
		return byName, nil
	},
	"raft": func(l *look) (any, error) {
		return l.ask("raft", func() (any, error) {
			cluster, err := l.world.Raft(l.ctx)
			members := []any{}
			for _, m := range cluster.Members {
				members = append(members, withDefaults(generic(m), map[string]any{"absence": "", "learner": false, "outsider": false, "alarms": []any{}}))
			}
			return map[string]any{"leader": cluster.Leader, "voters": cluster.Voters, "following": cluster.Following, "members": members}, err
		})
	},
}

// generic returns a value as its JSON would be read, with whole numbers as integers.
func generic(value any) (read any) {
	text, _ := json.Marshal(value)
	_ = kjson.Unmarshal(text, &read)
	return read
}

// withDefaults returns defaults, with the fields of an object laid over it.
func withDefaults(object any, defaults map[string]any) map[string]any {
	fields, _ := object.(map[string]any)
	maps.Copy(defaults, fields)
	return defaults
}

// answerLife is how long the answer to a call over the network is used again.
const answerLife = 300 * time.Millisecond

type answer struct {
	value any
	err   error
	at    time.Time
}

// ask keeps calls from following each other without pause, since some are themselves news in the trace.
func (l *look) ask(question string, call func() (any, error)) (any, error) {
	maps.DeleteFunc(l.answers, func(_ string, a answer) bool { return time.Since(a.at) > answerLife })
	a, known := l.answers[question]
	if !known {
		a.value, a.err = call()
		if a.at = time.Now(); l.ctx.Err() == nil {
			l.answers[question] = a
		}
	}
	return a.value, a.err
}

func question(name string, arguments []string) string {
	return fmt.Sprint(name, "\x00", strings.Join(arguments, "\x00"))
}
