package ipam

import (
	"math/rand"
	"net/netip"
	"strconv"
	"testing"
	"testing/quick"
)

func newPool(t *testing.T, prefix string) *Pool {
	t.Helper()
	pool, err := New(netip.MustParsePrefix(prefix))
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

func TestAddressesAreDistinctAndRunOutOnlyWhenAllAreTaken(t *testing.T) {
	const room = 5
	low, high := netip.MustParseAddr("10.244.1.2"), netip.MustParseAddr("10.244.1.6")
	property := func(moves [200]uint8) bool {
		pool, held := newPool(t, "10.244.1.0/29"), map[string]netip.Addr{}
		for _, move := range moves {
			owner := strconv.Itoa(int(move % 8))
			if move >= 192 {
				pool.Release(owner)
				delete(held, owner)
				continue
			}
			had, has := held[owner]
			if move >= 128 && len(held) < room {
				pool.Reserve(owner, netip.AddrFrom4([4]byte{10, 244, 1, move / 8 % 8}))
			}
			addr, err := pool.Acquire(owner)
			if full := len(held) == room && !has; full != (err != nil) {
				return false
			} else if full {
				continue
			}
			for other, taken := range held {
				if taken == addr && other != owner {
					return false
				}
			}
			if has && addr != had || addr.Less(low) || high.Less(addr) {
				return false
			}
			held[owner] = addr
		}
		return true
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestReservedAddressIsKeptAndFreedOneIsNotReusedAtOnce(t *testing.T) {
	pool := newPool(t, "10.244.1.0/24")
	pool.Reserve("old", netip.MustParseAddr("10.244.1.7"))
	for _, want := range [][2]string{{"old", "10.244.1.7"}, {"a", "10.244.1.8"}, {"b", "10.244.1.9"}} {
		if got, err := pool.Acquire(want[0]); err != nil || got.String() != want[1] {
			t.Errorf("%s got %v, %v; want %s", want[0], got, err, want[1])
		}
		pool.Release(want[0])
	}
}
