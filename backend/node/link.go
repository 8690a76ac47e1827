package node

import (
	"context"
	"net"
	"net/http"
	"time"

	kruntime "k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/rewatch"
)

// link is an agent's way to the API server.
type link struct {
	// held holds up new requests, and all that is under way.
	held      gate.Gate
	dialer    *connrotation.Dialer
	transport http.RoundTripper
}

// open returns a configuration whose clients use the link.
func (l *link) open(api *rest.Config, version string) (*rest.Config, error) {
	tlsConfig, err := rest.TLSConfigFor(api)
	if err != nil {
		return nil, err
	}
	dial := api.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	l.dialer = connrotation.NewDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return abrupt{gate.Hold(conn, &l.held), conn}, nil
	})
	// client-go would keep a transport of its own making, and its goroutines, beyond the agent's end.
	l.transport = utilnet.SetTransportDefaults(&http.Transport{TLSClientConfig: tlsConfig, DialContext: l.dialer.DialContext, DisableCompression: true})
	return &rest.Config{
		Host: api.Host, Transport: rewatch.Wrap(l), UserAgent: "kubelet/" + version,
		ContentConfig: rest.ContentConfig{ContentType: kruntime.ContentTypeProtobuf},
		// A pod has one request in flight at most, which is limit enough.
		QPS: -1,
	}, nil
}

// abrupt closes even while it is held, as the sockets of a process that ends do.
type abrupt struct {
	net.Conn
	socket net.Conn
}

func (c abrupt) Close() error {
	defer c.socket.Close()
	return c.Conn.Close()
}

// RoundTrip waits before it dials, so that a watch goes on as soon as the link does,
// and not after a back-off.
func (l *link) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := gate.Wait(r.Context(), &l.held); err != nil {
		return nil, err
	}
	response, err := l.transport.RoundTrip(r)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		// Only a new connection presents a certificate that has been renewed.
		time.AfterFunc(time.Second, l.dialer.CloseAll)
	}
	return response, err
}

// WrappedRoundTripper lets client-go cancel a request.
func (l *link) WrappedRoundTripper() http.RoundTripper { return l.transport }
