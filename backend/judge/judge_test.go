package judge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

type bench struct {
	*Judge
	recorder *trace.Recorder
	revision int64
	kept     Memory
}

func newBench() *bench {
	b := &bench{recorder: trace.NewRecorder(func(*wire.Event) {})}
	b.Judge = New(World{
		Archive: archive.New(1 << 20), Log: b.recorder.Log, Traffic: func() (_, _ wire.Traffic) { return },
		Can: func(context.Context, string, string, string, string) (bool, error) {
			return false, errors.New("no answer")
		},
	}, Memory{}, func(m Memory) { b.kept = m })
	return b
}

func (b *bench) store(name string, ready int, deleted bool) {
	b.revision++
	value := fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"namespace":"n","name":%q},"status":{"ready":%d}}`, name, ready)
	b.world.Archive.Commit(&mvccpb.KeyValue{Key: []byte("/registry/example.com/things/n/" + name), Value: []byte(value), ModRevision: b.revision, Version: b.revision}, deleted)
}

func (b *bench) value(t *testing.T, expression string) string {
	t.Helper()
	found := b.Tell(t.Context(), wire.Inquiry{Expressions: []string{expression}})[0]
	if found.Error != "" {
		t.Fatalf("%s: %s", expression, found.Error)
	}
	return found.Text
}

func TestACheckIsPassedNotYetOrUnknown(t *testing.T) {
	b := newBench()
	b.store("web", 1, false)
	let := map[string]string{"web": `get("Thing", "n", "web")`, "round": "round"}
	for that, want := range map[string]string{
		`web.status.ready == 1`:                     "[passed] goal",
		`web.status.ready == 2`:                     "[not yet] goal: 1 ready",
		`web.spec.size == 2`:                        "[not yet] goal: 1 ready",
		`objects("Thing", "other")[0].status == {}`: "[not yet] goal: 1 ready",
		`can("a", "get", "pods", "n")`:              "[could not be checked] goal: no answer",
		`web.status.ready`:                          "[could not be checked] goal: the check gives int, not true or false",
		`round`:                                     "[could not be checked] goal: round is defined by itself",
	} {
		for ruling := range b.Follow(t.Context(), wire.Inquiry{Let: let, Checks: []wire.Check{{Says: "goal", That: that, Sees: "{{ web.status.ready }} ready"}}}) {
			if got := ruling.Verdicts[0].String(); got != want || ruling.Passed != strings.HasPrefix(want, "[passed]") || ruling.Refuted != strings.HasPrefix(want, "[not yet]") {
				t.Errorf("%s: got %s in %+v, want %s", that, got, ruling, want)
			}
			break
		}
	}
}

func TestForNeedsAnUnbrokenRunAndEverOnlyAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench()
		next, stop := iter.Pull(b.Follow(t.Context(), wire.Inquiry{Checks: []wire.Check{
			{Says: "gone", That: `!found("Thing", "n", "web")`, Ever: true},
			{Says: "steady", That: `get("Thing", "n", "web").status.ready == 2`, For: 5 * time.Second},
		}}))
		defer stop()
		if ruling, _ := next(); ruling.Verdicts[1].Sees != "There is no Thing web in the namespace n." || len(b.kept.Met) != 1 {
			t.Fatalf("at first %+v, with the memory %+v", ruling, b.kept)
		}
		for _, ready := range []int{2, 1, 2} {
			time.Sleep(3 * time.Second)
			b.store("web", ready, false)
			if ruling, _ := next(); ruling.Passed || ruling.Refuted != (ready == 1) {
				t.Fatalf("with %d ready: %+v", ready, ruling)
			}
		}
		began := time.Now()
		if ruling, _ := next(); !ruling.Passed || time.Since(began) < 5*time.Second {
			t.Errorf("after %s: %+v", time.Since(began), ruling)
		}
	})
}

func TestHistoryAndRecentBeginWithTheStep(t *testing.T) {
	b, random := newBench(), rand.New(rand.NewPCG(6, 2))
	var versions []int
	var all, recent int
	exists := false
	for round := range 200 {
		switch random.IntN(6) {
		case 0:
			if err := b.Begin(t.Context(), wire.SiteStep{}); err != nil {
				t.Fatal(err)
			}
			if recent = 0; exists {
				versions = versions[len(versions)-1:]
			} else {
				versions = nil
			}
		case 1:
			if exists {
				b.store("web", 0, true)
			}
			exists = false
		case 2:
			b.store("other-web", round, false)
			b.recorder.Note(wire.Event{Stage: wire.StageProxy, Background: true})
		case 3:
			b.recorder.Note(wire.Event{Stage: wire.StageKubelet})
			all, recent = all+1, recent+1
		default:
			b.store("web", round, false)
			versions, exists = append(versions, round), true
		}
		want := strings.ReplaceAll(fmt.Sprint(slices.Concat([]int{}, versions)), " ", ",")
		if b.value(t, `history("Thing", "n", "web").map(v, v.status.ready) == `+want) != "true" {
			t.Fatalf("round %d: the history is %s, not %s", round, b.value(t, `history("Thing", "n", "web").map(v, v.status.ready)`), want)
		}
		if random.IntN(3) == 0 {
			if got, want := b.value(t, `[size(trace), size(recent.filter(e, e.object.name == ""))]`), fmt.Sprint(all, " and ", recent); got != want {
				t.Fatalf("round %d: %s events, not %s", round, got, want)
			}
		}
	}
}

func TestARememberedValueStaysAsItWas(t *testing.T) {
	b := newBench()
	b.store("web", 1, false)
	if err := b.Begin(t.Context(), wire.SiteStep{Remember: map[string]string{"before": `get("Thing", "n", "web")`}}); err != nil {
		t.Fatal(err)
	}
	b.store("web", 3, false)
	b.Judge = New(b.world, b.kept, func(Memory) {})
	if got := b.value(t, `get("Thing", "n", "web").status.ready - before.status.ready`); got != "2" {
		t.Errorf("the difference is %s", got)
	}
}

func TestAStepWaitsForTheFieldThatItRemembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench()
		answers := time.Now().Add(3 * time.Second)
		b.world.Raft = func(context.Context) (cluster wire.RaftCluster, _ error) {
			if time.Now().After(answers) {
				cluster.Members = []wire.RaftMember{{Revision: 7}}
			}
			return cluster, nil
		}
		if err := b.Begin(t.Context(), wire.SiteStep{Remember: map[string]string{"peak": "raft.members[0].revision"}}); err != nil || b.value(t, "peak") != "7" {
			t.Errorf("it remembers %v: %v", b.kept.Remembered, err)
		}
		if err := b.Begin(t.Context(), wire.SiteStep{Remember: map[string]string{"typo": "raft.member"}}); err == nil {
			t.Error("a field that never comes was remembered")
		}
	})
}

func TestSelectsReadsBothFormsOfASelector(t *testing.T) {
	for selector, want := range map[string]string{
		`{}`: "true", `{"matchLabels": {"app": "web"}}`: "true", `{"matchLabels": {"app": "db"}}`: "false",
		`{"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["web"]}]}`: "false",
		`{"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}`:            "true",
	} {
		if got := newBench().value(t, `selects(`+selector+`, {"metadata": {"labels": {"app": "web"}}})`); got != want {
			t.Errorf("%s gives %s", selector, got)
		}
	}
}
