package fault

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"controlplane.example/playground/backend/wire"
)

func define(name string, change func(*Definition)) Definition {
	d := Definition{FaultKind: wire.FaultKind{Name: name}, Targets: func() []string { return []string{"a", "b"} }, Inject: Nothing, Heal: Nothing}
	change(&d)
	return d
}

func start(t *testing.T, file string, definitions ...Definition) *Injector {
	t.Helper()
	i := &Injector{Definitions: definitions, File: file, Note: func(wire.Fault) {}, Nudge: func(context.Context) {}}
	if err := i.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = i.Close() })
	return i
}

func on(name string) wire.Fault { return wire.Fault{Name: name, Target: "a"} }

func mustBreak(t *testing.T, i *Injector, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := i.Break(t.Context(), on(name)); err != nil {
			t.Fatal(err)
		}
	}
}

func wantActive(t *testing.T, i *Injector, want ...string) {
	t.Helper()
	var names []string
	for _, f := range i.Active() {
		names = append(names, f.Name)
	}
	if !slices.Equal(names, want) {
		t.Errorf("in force: %q, want %q", names, want)
	}
}

func TestWhatIsStuckHoldsUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		up := make(chan struct{})
		i := start(t, "",
			define("down", func(d *Definition) { d.Heal = func(context.Context, wire.Fault) error { close(up); return nil } }),
			define("slow-heal", func(d *Definition) {
				d.Stage, d.Heal = NeedsAPI, func(context.Context, wire.Fault) error { <-up; return nil }
			}),
			define("slow-look", func(d *Definition) { d.Prepare = func(context.Context, *wire.Fault) error { <-up; return nil } }),
			define("slow-start", func(d *Definition) {
				d.Inject = func(ctx context.Context, _ wire.Fault) error { <-ctx.Done(); return ctx.Err() }
			}),
		)
		began := time.Now()
		mustBreak(t, i, "slow-heal", "down")
		var stuck sync.WaitGroup
		stuck.Go(func() { _, _ = i.Heal(t.Context(), on("slow-heal")) })
		for _, name := range []string{"slow-start", "slow-look"} {
			stuck.Go(func() {
				if _, err := i.Break(t.Context(), on(name)); !errors.Is(err, errHealedFirst) {
					t.Errorf("%s ended with %v", name, err)
				}
			})
		}
		synctest.Wait()
		wantActive(t, i, "slow-heal", "down")
		if _, err := i.HealAll(); err != nil {
			t.Error(err)
		}
		stuck.Wait()
		if wantActive(t, i); time.Since(began) > 0 {
			t.Errorf("something waited %s for a timeout", time.Since(began))
		}
	})
}

func TestHealAllGoesByStageAndPastAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		staged := func(name string, stage Stage, failures int) Definition {
			return define(name, func(d *Definition) {
				d.Stage, d.Heal = stage, func(context.Context, wire.Fault) error {
					if failures--; failures >= 0 {
						return errors.New("not yet")
					}
					order = append(order, name)
					return nil
				}
			})
		}
		i := start(t, "", staged("api", NeedsAPI, 0), staged("never", NeedsQuorum, 1e6), staged("late", NeedsMembers, 3), staged("power", NeedsNothing, 0))
		mustBreak(t, i, "api", "never", "late", "power")
		if _, err := i.HealAll(); err == nil || !strings.Contains(err.Error(), "never on a: not yet") || !slices.Equal(order, []string{"power", "late", "api"}) {
			t.Errorf("healed %q, with %v", order, err)
		}
		wantActive(t, i, "never")
	})
}

func TestOnlyLastingFaultsOutliveARestart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "faults.json")
	synctest.Test(t, func(t *testing.T) {
		refusal := func(context.Context, wire.Fault) error { return errors.New("no") }
		definitions := []Definition{
			define("brief", func(*Definition) {}),
			define("lasting", func(d *Definition) { d.Lasting = true }),
			define("undone", func(d *Definition) { d.Lasting, d.Inject = true, refusal }),
			define("half-done", func(d *Definition) { d.Lasting, d.Inject, d.Heal = true, refusal, refusal }),
		}
		i := start(t, file, definitions...)
		mustBreak(t, i, "brief", "lasting")
		for _, name := range []string{"undone", "half-done"} {
			if _, err := i.Break(t.Context(), on(name)); err == nil {
				t.Errorf("%s started", name)
			}
		}
		wantActive(t, start(t, file, definitions...), "lasting", "half-done")
	})
}

// Under any interleaving, one fault's functions take turns, and the list ends up telling the truth.
func TestListMatchesEffects(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			var effects, busy sync.Map
			set := func(on bool, takes time.Duration) func(context.Context, wire.Fault) error {
				return func(_ context.Context, f wire.Fault) error {
					if _, overlaps := busy.LoadOrStore(Title(f), true); overlaps {
						t.Errorf("seed %d: two at once on %s", seed, Title(f))
					}
					defer busy.Delete(Title(f))
					time.Sleep(takes)
					effects.Store(Title(f), on)
					return nil
				}
			}
			var definitions []Definition
			for stage := range NeedsAPI + 1 {
				definitions = append(definitions, define(fmt.Sprint(stage), func(d *Definition) {
					d.Stage, d.Inject, d.Heal = stage, set(true, 3*time.Millisecond), set(false, 2*time.Millisecond)
				}))
			}
			i, random := start(t, "", definitions...), rand.New(rand.NewPCG(seed, 0))
			var callers sync.WaitGroup
			for range 100 {
				f, deed := wire.Fault{Name: fmt.Sprint(random.IntN(4)), Target: []string{"a", "b"}[random.IntN(2)]}, random.IntN(20)
				callers.Go(func() {
					switch {
					case deed == 0:
						_, _ = i.HealAll()
					case deed < 8:
						_, _ = i.Heal(t.Context(), f)
					default:
						_, _ = i.Break(t.Context(), f)
					}
				})
				time.Sleep(time.Duration(random.IntN(2)) * time.Millisecond)
			}
			callers.Wait()
			standing, _ := i.Standing.Get()
			for title, effect := range effects.Range {
				name, target, _ := strings.Cut(title.(string), " on ")
				if Set(i.Active()).Has(name, target) != effect || standing.Has(name, target) != effect {
					t.Errorf("seed %d: %s has effect %v, and the list is %v", seed, title, effect, i.Active())
				}
			}
		})
	}
}
