// Package judge evaluates a lab's CEL expressions against a live cluster.
//
// It reads the sandbox's copy of etcd and its trace, so it answers while the API
// server is down. docs/authoring.md defines the language.
package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// patience bounds one look at the cluster.
const patience = 10 * time.Second

// World is what expressions can see.
type World struct {
	Archive *archive.Archive
	Log     *trace.Log
	// Components may be a moment old. The channel closes when there is news of them.
	Components func() ([]wire.Component, <-chan struct{})
	Raft       func(context.Context) (wire.RaftCluster, error)
	// Traffic counts all user requests so far, and the latest unbroken run of either kind.
	Traffic func() (all, run wire.Traffic)
	Faults  func() []string
	Signal  func(id string) (string, error)
	Flag    func(component, name string) (string, error)
	File    func(path string) (string, error)
	Can     func(ctx context.Context, user, verb, resource, namespace string) (bool, error)
	Refusal func(ctx context.Context, manifest string) (string, error)
	Reaches func(ctx context.Context, from, url string) (bool, error)
}

// Memory is what a judge has learnt that must outlast its process.
type Memory struct {
	Remembered map[string]any `json:"remembered,omitempty"`
	// Met holds the expressions of this step's "ever" checks that have been true.
	Met []string `json:"met,omitempty"`
}

// Judge follows one lab. It is safe for concurrent use.
type Judge struct {
	world World
	keep  func(Memory)

	mu       sync.Mutex
	memory   Memory
	began    beginning
	objects  objects
	events   events
	answers  map[string]answer
	programs map[string]cel.Program
	// look is the evaluation under way.
	look *look
}

// beginning is how things stood when the step began.
type beginning struct {
	time     time.Time
	revision int64
	seq      uint64
	traffic  wire.Traffic
}

// New returns a judge whose trace starts now. Keep is told each change of its memory.
func New(world World, memory Memory, keep func(Memory)) *Judge {
	j := &Judge{world: world, memory: memory, keep: keep, objects: objects{archive: world.Archive}, answers: map[string]answer{}, programs: map[string]cel.Program{}}
	j.events = events{log: world.Log, cursor: world.Log.End()}
	j.mark()
	return j
}

func (j *Judge) mark() {
	j.events.catchUp()
	j.began = beginning{time: time.Now(), revision: j.world.Archive.Revision(), seq: j.events.last}
	j.began.traffic, _ = j.world.Traffic()
}

// Begin starts a step, and remembers the present values of its expressions. It waits a while
// for a missing field, such as the revision of a member that is slow to answer.
func (j *Judge) Begin(ctx context.Context, step wire.SiteStep) (err error) {
	_ = wait.PollUntilContextTimeout(context.WithoutCancel(ctx), period, patience, true, func(context.Context) (bool, error) {
		err = j.begin(ctx, step)
		return err == nil || ctx.Err() != nil || !isMissing(errors.Unwrap(err)), nil
	})
	return err
}

func (j *Judge) begin(ctx context.Context, step wire.SiteStep) (err error) {
	j.looking(ctx, step.Let, func(l *look) {
		j.mark()
		remembered := map[string]any{}
		maps.Copy(remembered, j.memory.Remembered)
		for _, name := range slices.Sorted(maps.Keys(step.Remember)) {
			if remembered[name], err = plain(l.evaluate(step.Remember[name])); err != nil {
				err = fmt.Errorf("cannot remember %s: %w", name, err)
				return
			}
		}
		j.memory = Memory{Remembered: remembered}
		j.keep(j.memory)
	})
	return err
}

// plain returns a value as it would come back from JSON, with whole numbers as integers.
func plain(value ref.Val, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	message, err := value.ConvertToNative(jsonValue)
	if err != nil {
		return nil, err
	}
	return generic(message.(*structpb.Value).AsInterface()), nil
}

// Tell returns the value of each expression.
func (j *Judge) Tell(ctx context.Context, inquiry wire.Inquiry) []wire.Finding {
	findings := make([]wire.Finding, len(inquiry.Expressions))
	j.looking(ctx, inquiry.Let, func(l *look) {
		for i, expression := range inquiry.Expressions {
			if value, err := l.evaluate(expression); err != nil {
				findings[i].Error = err.Error()
			} else {
				findings[i].Text = words(value)
			}
		}
	})
	return findings
}

// absent is the error of asking for an object that does not exist.
type absent struct{ kind, namespace, name string }

func (a absent) Error() string {
	if a.namespace == "" {
		return fmt.Sprintf("There is no %s %s.", a.kind, a.name)
	}
	return fmt.Sprintf("There is no %s %s in the namespace %s.", a.kind, a.name, a.namespace)
}

func isAbsent(err error) bool { return errors.As(err, new(absent)) }
