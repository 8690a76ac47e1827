package server

import (
	"errors"
	"net/http"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

func from(peer string, forwarded ...string) *http.Request {
	return &http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": forwarded}}
}

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	c := &clients{proxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}
	for r, want := range map[*http.Request]string{
		from("192.0.2.1:5", "192.0.2.9"):                   "192.0.2.1/32",
		from("127.0.0.1:5"):                                "127.0.0.1/32",
		from("127.0.0.1:5", "192.0.2.9, 192.0.2.2"):        "192.0.2.2/32",
		from("127.0.0.1:5", "192.0.2.3", "127.0.0.2"):      "192.0.2.3/32",
		from("127.0.0.1:5", "192.0.2.9, nonsense"):         "127.0.0.1/32",
		from("[::ffff:127.0.0.1]:5", "2001:db8:0:1:2::17"): "2001:db8:0:1::/64",
	} {
		if got := c.address(r).String(); got != want {
			t.Errorf("%s with %q: got %s, want %s", r.RemoteAddr, r.Header, got, want)
		}
	}
}

func TestOnlyWrongCodesAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, wrong := new(clients), errors.New("wrong")
		try := func(peer string, result error) error { return c.guess(from(peer), func() error { return result }) }
		for range guessBurst {
			if right, typo := try("192.0.2.1:5", nil), try("192.0.2.1:5", wrong); right != nil || !errors.Is(typo, wrong) {
				t.Fatalf("within the burst: %v, %v", right, typo)
			}
		}
		if err := try("192.0.2.1:6", nil); !errors.As(err, new(tooMany)) {
			t.Errorf("a guess beyond the burst is looked at: %v", err)
		}
		if err := try("192.0.2.2:5", nil); err != nil {
			t.Errorf("another address: %v", err)
		}
		if time.Sleep(time.Second); try("192.0.2.1:5", nil) != nil {
			t.Error("a second later, the address is still refused")
		}
	})
}
