package sandbox

import (
	"context"
	"encoding/json"
	"net/http"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/etcdview"
	"controlplane.example/playground/backend/wire"
)

func (s *sandbox) startEtcdView() error {
	config, err := s.plane.TLS(controlplane.EtcdClient, controlplane.EtcdCA)
	if err != nil {
		return err
	}
	view := &etcdview.View{TLS: config, Endpoints: func() (endpoints []etcdview.Endpoint) {
		for _, m := range s.plane.Members() {
			endpoints = append(endpoints, etcdview.Endpoint{Name: m.Name, URL: s.plane.Ports.URL(m), PeerURL: "https://" + m.PeerAddress().String()})
		}
		return endpoints
	}}
	s.etcdView = view
	s.own(view)

	chronicle := new(etcdview.Chronicle)
	s.running.Go(func() {
		for reports := range s.orders.Vitals.Raft.Follow(s.ctx) {
			for _, e := range chronicle.Changes(reports, s.boot.waitingFor() != "") {
				s.recorder.Note(e)
				s.statusChanged()
			}
		}
	})
	s.mux.HandleFunc("GET /etcd/members", query(func(r *http.Request) (wire.RaftCluster, error) {
		cluster, err := view.Cluster(r.Context())
		cluster.Changes = chronicle.Recent()
		return cluster, err
	}))
	s.mux.HandleFunc("POST /etcd/keys", queryByBody(view.Keys))
	s.mux.HandleFunc("POST /etcd/value", queryByBody(view.Value))
	return nil
}

// queryByBody serves a question that may be too long for a URL.
func queryByBody[Q, A any](answer func(context.Context, Q) (A, error)) http.HandlerFunc {
	return query(func(r *http.Request) (none A, _ error) {
		var question Q
		if err := json.NewDecoder(r.Body).Decode(&question); err != nil {
			return none, err
		}
		return answer(r.Context(), question)
	})
}
