package etcdview

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"

	"controlplane.example/playground/backend/wire"
)

// Endpoint is where a member should be.
type Endpoint struct {
	Name, URL, PeerURL string
}

// View is safe for concurrent use. It connects to a member when first asked about it.
type View struct {
	// Endpoints lists the members as they are now.
	Endpoints func() []Endpoint
	TLS       *tls.Config

	mu sync.Mutex
	// members is by URL.
	members map[string]*member
}

// Close ends the connections.
func (v *View) Close() (err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, m := range v.members {
		m.http.CloseIdleConnections()
		err = errors.Join(err, m.conn.Close())
	}
	return err
}

func (v *View) member(e Endpoint) (*member, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.members == nil {
		v.members = map[string]*member{}
	}
	if v.members[e.URL] == nil {
		m, err := dial(e.URL, v.TLS)
		if err != nil {
			return nil, err
		}
		v.members[e.URL] = m
	}
	return v.members[e.URL], nil
}

// Cluster asks every member about itself.
func (v *View) Cluster(ctx context.Context) (wire.RaftCluster, error) {
	endpoints := v.Endpoints()
	answers := make([]answer, len(endpoints))
	var asks sync.WaitGroup
	for i, e := range endpoints {
		m, err := v.member(e)
		if err != nil {
			return wire.RaftCluster{}, err
		}
		asks.Go(func() { answers[i] = m.ask(ctx) })
	}
	asks.Wait()
	return assemble(endpoints, answers), nil
}
