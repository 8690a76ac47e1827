package apiserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apiserver/pkg/endpoints/request"
	genericapiserver "k8s.io/apiserver/pkg/server"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// maxShownBody is the largest body that is sent to the supervisor.
const maxShownBody = 512 << 10

// hold makes a write wait if a breakpoint names its sender, and reports whether the
// sender still wants it. It comes before the handler chain, whose deadline and seat
// in flow control are therefore not spent on waiting.
func (t *taps) hold(r *http.Request, w *write, info *request.RequestInfo, c *genericapiserver.Config) bool {
	orders, changed := t.line.Orders.Get()
	if len(orders.Steps.Hold) == 0 || keepsAlive(info) {
		return true
	}
	// A copy, because authentication removes the credential that it used.
	found, ok, _ := c.Authentication.Authenticator.AuthenticateRequest(r.Clone(context.WithoutCancel(r.Context())))
	if !ok || !isHeld(orders.Steps.Hold, found.User.GetName(), info) {
		return true
	}
	// An unread body would use up the window of the connection that the sender's lease shares.
	body, _ := io.ReadAll(io.LimitReader(r.Body, c.MaxRequestBodyBytes+1))
	r.Body = io.NopCloser(bytes.NewReader(body))
	held := tap.Hold{
		ID: rand.Text(), Since: time.Now(), User: found.User.GetName(), Verb: info.Verb, Subresource: info.Subresource,
		Object: w.request.Object, ContentType: r.Header.Get("Content-Type"),
	}
	if !w.private && len(body) <= maxShownBody {
		held.Body = body
	}
	t.send(tap.Record{Hold: &held})
	defer t.send(tap.Record{Hold: &tap.Hold{ID: held.ID, Over: true}})
	for isHeld(orders.Steps.Hold, held.User, info) && !slices.Contains(orders.Steps.Release, held.ID) {
		select {
		case <-changed:
			orders, changed = t.line.Orders.Get()
		case <-r.Context().Done():
			return false
		}
	}
	w.lastEnd = time.Now()
	return true
}

// keepsAlive reports whether a write is one without which its sender would lose its
// place in the cluster, or one that only keeps records.
func keepsAlive(info *request.RequestInfo) bool {
	return info.Resource == "leases" || info.Resource == "events" || info.Subresource == "token" || strings.HasSuffix(info.Resource, "reviews")
}

func isHeld(breakpoints []string, user string, info *request.RequestInfo) bool {
	actor, component := trace.ActorOf(user)
	switch {
	case component == wire.ComponentClient:
		return false
	case strings.HasPrefix(user, "system:node:"):
		return info.Resource != "nodes" && (slices.Contains(breakpoints, actor) || slices.Contains(breakpoints, wire.AnyKubelet))
	case actor == wire.ComponentControllerManager && info.Resource == "serviceaccounts":
		// It makes the account of each controller before that can start.
		return false
	case info.Resource == "endpoints":
		// The picture leaves this older copy of EndpointSlices out.
		return slices.Contains(breakpoints, actor)
	}
	return slices.Contains(breakpoints, actor) || slices.Contains(breakpoints, component)
}
