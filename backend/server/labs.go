package server

import (
	"context"
	"encoding/json"
	"net/http"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

func (b bench) serveCatalogue(w http.ResponseWriter, _ *http.Request) {
	b.course.Begun()
	stream.Reply(w, http.StatusOK, b.course.Catalogue())
}

func (b bench) serveGlossary(w http.ResponseWriter, _ *http.Request) {
	stream.Reply(w, http.StatusOK, b.course.Shelves.Library().Terms)
}

func (b bench) serveLab(w http.ResponseWriter, r *http.Request) {
	stream.Reply(w, http.StatusOK, b.course.Settled(r.Context()))
}

func (b bench) serveSolve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	output, end := stream.OutputLines(w), wire.ScriptOutput{Ended: true}
	if err := b.course.Solve(r.Context(), output); err != nil {
		end.Code, end.Text = 1, []byte(err.Error())
	}
	_ = json.NewEncoder(w).Encode(end)
}

func move[T any](do func(*course.Course, context.Context, T) (T, error)) func(bench, http.ResponseWriter, *http.Request) {
	return func(b bench, w http.ResponseWriter, r *http.Request) {
		answer(w, r, func(request T) (T, error) { return do(b.course, r.Context(), request) })
	}
}

func (b bench) serveLabState(w http.ResponseWriter, r *http.Request) {
	b.course.Begun()
	tell(w, r, b.course.State.Follow)
}
