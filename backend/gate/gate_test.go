package gate

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"controlplane.example/playground/backend/podnet/pipe"
)

func heldPair(gates ...*Gate) (near, far net.Conn) {
	near, far = pipe.Stream(netip.AddrPort{}, netip.AddrPort{})
	return Hold(near, gates...), far
}

func TestAShutGatePassesNothingAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(100) {
			random := rand.New(rand.NewPCG(seed, 0))
			var gates [2]Gate
			near, far := heldPair(&gates[0], &gates[1])
			var sent, got []byte
			for step := range 50 {
				switch random.IntN(3) {
				case 0:
					gates[random.IntN(2)].Set(random.IntN(2) == 0)
					continue
				case 1:
					// The gate shuts on a read that is already waiting.
					time.AfterFunc(time.Millisecond, func() { gates[0].Set(true) })
				}
				chunk := bytes.Repeat([]byte{byte(step)}, 1+random.IntN(8))
				sent = append(sent, chunk...)
				time.AfterFunc(2*time.Millisecond, func() { _, _ = far.Write(chunk) })
				_ = near.SetReadDeadline(time.Now().Add(time.Second))
				buffer := make([]byte, 1+random.IntN(8))
				n, err := near.Read(buffer)
				if shut := gates[0].IsShut() || gates[1].IsShut(); shut != errors.Is(err, os.ErrDeadlineExceeded) || shut != (n == 0) {
					t.Fatalf("seed %d: with shut=%v a read gave %d bytes and %v", seed, shut, n, err)
				}
				got = append(got, buffer[:n]...)
				<-time.After(time.Second)
			}
			gates[0].Set(false)
			gates[1].Set(false)
			_ = errors.Join(far.Close(), near.SetReadDeadline(time.Time{}))
			if rest, err := io.ReadAll(near); err != nil || !bytes.Equal(append(got, rest...), sent) {
				t.Fatalf("seed %d: sent %v, got %v then %v (%v)", seed, sent, got, rest, err)
			}
		}
	})
}

func TestThePeerHearsOfACloseOnlyOnceTheGateOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		near, far := heldPair(&g)
		g.Set(true)
		time.AfterFunc(time.Second, func() { _ = near.Close() })
		if _, err := near.Write([]byte("lost")); !errors.Is(err, net.ErrClosed) {
			t.Errorf("a held write ended with %v", err)
		}
		began := time.Now()
		time.AfterFunc(time.Minute, func() { g.Set(false) })
		if got, err := io.ReadAll(far); len(got) > 0 || err != nil || time.Since(began) != time.Minute {
			t.Errorf("the peer read %q and %v after %s", got, err, time.Since(began))
		}
	})
}
