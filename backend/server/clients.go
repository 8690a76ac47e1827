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

// clients keeps the limits on those who have no seat yet, by address.
type clients struct {
	proxies []netip.Prefix

	mu      sync.Mutex
	guesses map[netip.Prefix]*rate.Limiter
	swept   time.Time
	seats   map[*hall.Place]netip.Prefix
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
	if time.Since(c.swept) > time.Minute {
		c.swept = time.Now()
		if maps.DeleteFunc(c.guesses, func(_ netip.Prefix, l *rate.Limiter) bool { return l.Tokens() >= guessBurst }); c.guesses == nil {
			c.guesses = map[netip.Prefix]*rate.Limiter{}
		}
	}
	address := c.address(r)
	limiter := c.guesses[address]
	if limiter == nil {
		limiter = rate.NewLimiter(1, guessBurst)
	}
	if limiter.Tokens() < 1 {
		return tooMany("too many wrong codes have come from your network; wait a moment, or use the QR code or the link, which always work")
	}
	err := try()
	if err != nil {
		limiter.Allow()
		c.guesses[address] = limiter
	}
	return err
}

// seat calls admit unless the client has its share of seats.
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
	p, err := admit()
	if err == nil {
		c.seats[p] = address
	}
	return p, err
}
