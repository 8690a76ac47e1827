package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"controlplane.example/playground/backend/checkpoint"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// The routes here are the server's own, so they work while the supervisor is down.

// restoreTimeout is shorter than a reset's, since a cluster that was saved broken never gets ready.
const restoreTimeout = time.Minute

// decode reads a small body, in which a misspelt field is an error.
func decode(w http.ResponseWriter, r *http.Request, value any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest))
	decoder.DisallowUnknownFields()
	return decoder.Decode(value)
}

// serveReset takes a topology, or no body for the last one chosen.
func (b bench) serveReset(w http.ResponseWriter, r *http.Request) {
	next := &wire.Topology{EtcdMembers: wire.UsualEtcdMembers}
	if err := decode(w, r, next); errors.Is(err, io.EOF) {
		next = nil
	} else if err = cmp.Or(err, next.Check()); err != nil {
		stream.Fail(w, http.StatusBadRequest, "nothing was reset: %v", err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), seat.ResetTimeout)
	defer cancel()
	if err := b.seat.Reset(ctx, next); err != nil {
		stream.Fail(w, http.StatusInternalServerError, "the new cluster did not start: %v", err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (b bench) serveCheckpoints(w http.ResponseWriter, _ *http.Request) {
	all, err := b.seat.Checkpoints()
	if err != nil {
		stream.Fail(w, http.StatusInternalServerError, "cannot list the checkpoints: %v", err)
		return
	}
	stream.Reply(w, http.StatusOK, all)
}

func (b bench) serveRestore(w http.ResponseWriter, r *http.Request) {
	var wanted wire.Checkpoint
	all, err := b.seat.Checkpoints()
	if err = cmp.Or(err, decode(w, r, &wanted)); err == nil {
		wanted, err = checkpoint.Find(all, wanted.Name)
	}
	if err != nil {
		stream.Fail(w, http.StatusBadRequest, "nothing was restored: %v", err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), restoreTimeout)
	defer cancel()
	switch err := b.seat.Restore(ctx, wanted.Name); {
	case errors.Is(err, context.DeadlineExceeded):
		stream.Fail(w, http.StatusInternalServerError, "the cluster of %s is not ready: %s", wanted.Name, b.seat.Status(r.Context()).Problem)
	case err != nil:
		stream.Fail(w, http.StatusInternalServerError, "cannot return to %s: %v", wanted.Name, err)
	default:
		stream.Reply(w, http.StatusOK, wanted)
	}
}
