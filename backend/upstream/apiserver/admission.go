package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/go-openapi/jsonpointer"
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// maxPatch is the size in bytes above which a patch keeps only its paths.
const maxPatch = 64 << 10

// round is one run of the mutating or the validating chain.
type round struct {
	private bool
	plugins []wire.Plugin
	// before is a copy of the object as the previous plugin left it.
	before runtime.Object
}

type roundKey struct{}

// tappedChain wraps the whole chain, and tappedPlugin each link of it.
type tappedChain struct{ admission.Interface }

func (t tappedChain) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	chain := t.Interface.(admission.MutationInterface)
	w := writeFrom(ctx)
	if w == nil {
		return chain.Admit(ctx, a, o)
	}
	r := &round{private: w.private}
	if object := a.GetObject(); object != nil {
		r.before = object.DeepCopyObject()
	}
	if a.GetSubresource() == "" {
		w.update(func(request *tap.Request) { request.Object.Kind = a.GetKind().Kind })
	}
	return w.runRound(ctx, wire.StageMutate, r, a, func(ctx context.Context) error { return chain.Admit(ctx, a, o) })
}

func (t tappedChain) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	chain := t.Interface.(admission.ValidationInterface)
	w := writeFrom(ctx)
	if w == nil {
		return chain.Validate(ctx, a, o)
	}
	// The registry calls validating admission only with an object that passed
	// its own validation.
	if a.GetOperation() != admission.Delete {
		w.pass(wire.Event{Stage: wire.StageValidate, Outcome: wire.OutcomeOK})
	}
	return w.runRound(ctx, wire.StageAdmit, &round{private: w.private}, a, func(ctx context.Context) error { return chain.Validate(ctx, a, o) })
}

func (w *write) runRound(ctx context.Context, stage wire.Stage, r *round, a admission.Attributes, run func(context.Context) error) error {
	if object := cmp.Or(a.GetOldObject(), a.GetObject()); object != nil && (a.GetSubresource() == "" || a.GetSubresource() == "status") {
		w.identify(object)
	}
	w.update(func(*tap.Request) { w.dryRun = a.IsDryRun() })
	e := wire.Event{Stage: stage, Time: time.Now(), Outcome: wire.OutcomeOK}
	err := run(context.WithValue(ctx, roundKey{}, r))
	if e.Plugins = r.plugins; err != nil {
		e.Outcome = wire.OutcomeRefused
	} else if slices.ContainsFunc(r.plugins, func(p wire.Plugin) bool { return p.Outcome == wire.OutcomePatched }) {
		e.Outcome = wire.OutcomePatched
	}
	w.pass(e)
	return err
}

// tapPlugin must be the innermost decorator: upstream's own makes every plugin
// look both mutating and validating.
func tapPlugin(plugin admission.Interface, name string) admission.Interface {
	return tappedPlugin{plugin, name}
}

type tappedPlugin struct {
	admission.Interface
	name string
}

func (t tappedPlugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	plugin, ok := t.Interface.(admission.MutationInterface)
	if !ok {
		return nil
	}
	start := time.Now()
	err := plugin.Admit(ctx, a, o)
	if r, ok := ctx.Value(roundKey{}).(*round); ok {
		turn := r.turn(t.name, start, err)
		if after := a.GetObject(); err == nil && !reflect.DeepEqual(r.before, after) {
			if turn.Patch = r.diff(after, a, o); len(turn.Patch) > 0 {
				turn.Outcome = wire.OutcomePatched
			}
			r.before = after.DeepCopyObject()
		}
		r.plugins = append(r.plugins, turn)
	}
	return err
}

func (t tappedPlugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	plugin, ok := t.Interface.(admission.ValidationInterface)
	if !ok {
		return nil
	}
	start := time.Now()
	err := plugin.Validate(ctx, a, o)
	if r, ok := ctx.Value(roundKey{}).(*round); ok {
		r.plugins = append(r.plugins, r.turn(t.name, start, err))
	}
	return err
}

func (r *round) turn(name string, start time.Time, err error) wire.Plugin {
	turn := wire.Plugin{Name: name, Outcome: wire.OutcomeOK, Micros: time.Since(start).Microseconds()}
	if err != nil {
		turn.Outcome, turn.Message = wire.OutcomeRefused, clip(err.Error(), maxMessage)
		if r.private {
			turn.Message = withheld
		}
	}
	return turn
}

// diff compares the two objects in the API version that the client used.
func (r *round) diff(after runtime.Object, a admission.Attributes, o admission.ObjectInterfaces) []wire.PatchOp {
	var texts [2][]byte
	for i, object := range []runtime.Object{r.before, after} {
		versioned, err := admission.ConvertToGVK(object, a.GetKind(), o)
		if err == nil {
			texts[i], err = json.Marshal(versioned)
		}
		if err != nil {
			return nil
		}
	}
	ops, err := jsonpatch.CreatePatch(texts[0], texts[1])
	if err != nil {
		return nil
	}
	before := sync.OnceValue(func() (document any) {
		_ = json.Unmarshal(texts[0], &document)
		return document
	})
	patch := make([]wire.PatchOp, len(ops))
	for i, op := range ops {
		patch[i] = wire.PatchOp{Op: op.Operation, Path: op.Path, Value: op.Value}
		if pointer, err := jsonpointer.New(op.Path); err == nil && op.Operation != "add" {
			patch[i].Was, _, _ = pointer.Get(before())
		}
	}
	if encoded, _ := json.Marshal(patch); r.private || len(encoded) > maxPatch {
		for i := range patch {
			patch[i].Value, patch[i].Was = nil, nil
		}
	}
	return patch
}
