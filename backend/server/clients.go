package server

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/hall"
)

// An address may give guessBurst wrong codes, as a whole class behind it might, and then one a second.
const guessBurst = 200

// An address may take its share of demo seats this many times over, and then one a minute, since
// each costs the start of a cluster however soon it is given back.
const seatTurns = 3

// clients keeps the limits on those who have no seat yet, by address.
type clients struct {
	proxies []netip.Prefix

	mu             sync.Mutex
	guesses, joins allowances
	seats          map[*hall.Place]netip.Prefix
}

// allowances holds a limiter for each address that has lately used some of its own.
type allowances struct {
	byAddress map[netip.Prefix]*rate.Limiter
	swept     time.Time
}

func (a *allowances) of(address netip.Prefix, period time.Duration, burst int) *rate.Limiter {
	if time.Since(a.swept) > time.Minute {
		a.swept = time.Now()
		if maps.DeleteFunc(a.byAddress, func(_ netip.Prefix, l *rate.Limiter) bool { return l.Tokens() >= float64(burst) }); a.byAddress == nil {
			a.byAddress = map[netip.Prefix]*rate.Limiter{}
		}
	}
	if a.byAddress[address] == nil {
		a.byAddress[address] = rate.NewLimiter(rate.Every(period), burst)
	}
	return a.byAddress[address]
}

// address returns the nearest hop that is no trusted proxy. One machine has a whole /64 of IPv6.
func (c *clients) address(r *http.Request) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	client := peer.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		next, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(c.proxies, func(proxy netip.Prefix) bool { return proxy.Contains(client) }) {
			break
		}
		client = next.Unmap()
	}
	network, _ := client.Prefix(min(client.BitLen(), 64))
	return network
}

// guess calls try unless the client has failed too often.
func (c *clients) guess(r *http.Request, try func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	limiter := c.guesses.of(c.address(r), time.Second, guessBurst)
	if limiter.Tokens() < 1 {
		return tooMany("too many wrong codes have come from your network; wait a moment, or use the QR code or the link, which always work")
	}
	err := try()
	if err != nil {
		limiter.Allow()
	}
	return err
}

// seat calls admit unless the client has its share of seats, or has taken too many of late.
func (c *clients) seat(r *http.Request, share int, admit func() (*hall.Place, error)) (*hall.Place, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if maps.DeleteFunc(c.seats, func(p *hall.Place, _ netip.Prefix) bool { return p.Life.Err() != nil }); c.seats == nil {
		c.seats = map[*hall.Place]netip.Prefix{}
	}
	address, held := c.address(r), 0
	for _, holder := range c.seats {
		if holder == address {
			held++
		}
	}
	if held >= share {
		return nil, tooMany(fmt.Sprintf("your network has %d sandboxes here, which is the limit; try again when one has ended", held))
	}
	if !c.joins.of(address, time.Minute, seatTurns*share).Allow() {
		return nil, tooMany("your network has started many sandboxes just now; try again in a minute")
	}
	p, err := admit()
	if err == nil {
		c.seats[p] = address
	}
	return p, err
}
