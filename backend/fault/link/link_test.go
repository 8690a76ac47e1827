package link

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"controlplane.example/playground/backend/latest"
)

func joined(t *testing.T) (a, b net.Conn, state *latest.Value[State]) {
	a, nearA := net.Pipe()
	b, nearB := net.Pipe()
	state = new(latest.Value[State])
	go Link(state.Get).Join(t.Context(), nearA, nearB)
	return a, b, state
}

func TestDelayIsLatencyAndNotBandwidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, state := joined(t)
		state.Set(State{Delay: time.Second})
		began := time.Now()
		for range 50 {
			_, _ = a.Write([]byte("x"))
		}
		if _, err := io.ReadFull(b, make([]byte, 50)); err != nil || time.Since(began) != time.Second {
			t.Errorf("fifty writes took %s: %v", time.Since(began), err)
		}
	})
}

func TestBytesSurviveAnyChangesAndNoneCrossesACut(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			a, b, state := joined(t)
			random := rand.New(rand.NewPCG(seed, 0))
			var sent []byte
			var got bytes.Buffer
			done := make(chan struct{})
			go func() {
				defer close(done)
				_, _ = io.Copy(&got, struct{ io.Reader }{b})
			}()
			for n := range 200 {
				now := State{Cut: random.IntN(3) == 0, Delay: time.Duration(random.IntN(50)) * time.Millisecond}
				state.Set(now)
				synctest.Wait()
				before := got.Len()
				sent = append(sent, byte(n))
				_, _ = a.Write([]byte{byte(n)})
				time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
				if synctest.Wait(); now.Cut && got.Len() != before {
					t.Fatalf("seed %d: a byte crossed a cut", seed)
				}
			}
			state.Set(State{Delay: time.Second})
			a.Close()
			if <-done; !bytes.Equal(got.Bytes(), sent) {
				t.Errorf("seed %d: got %v", seed, got.Bytes())
			}
		})
	}
}

func TestGroupsSeparateJustThoseInDifferentOnes(t *testing.T) {
	members, random := []string{"a", "b", "c", "d", "e"}, rand.New(rand.NewPCG(1, 0))
	for range 200 {
		// Those in the last group are left unnamed.
		all, place := make(Groups, 4), map[string]int{}
		for _, m := range members {
			place[m] = random.IntN(len(all))
			all[place[m]] = append(all[place[m]], m)
		}
		groups, err := ParseGroups(all[:3].String()).Complete(members)
		if one := slices.ContainsFunc(all, func(g []string) bool { return len(g) == len(members) }); one != (err != nil) {
			t.Fatalf("%v: %v", all, err)
		}
		for _, a := range members {
			for _, b := range members {
				if ParseGroups(groups.String()).Separates(a, b) != (place[a] != place[b]) {
					t.Fatalf("%v is wrong about %s and %s", groups, a, b)
				}
			}
		}
	}
	if _, err := ParseGroups("a/a").Complete(members); err == nil {
		t.Error("a member may be in two groups")
	}
}
