package server

import (
	"context"
	"encoding/json"
	"net/http"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

func (s *server) routeLabs(api *http.ServeMux) {
	api.HandleFunc("GET /api/labs", func(w http.ResponseWriter, _ *http.Request) {
		catalogue, err := s.course.Catalogue()
		if err != nil {
			stream.Fail(w, http.StatusInternalServerError, "cannot read your progress: %v", err)
			return
		}
		stream.Reply(w, http.StatusOK, catalogue)
	})
	api.HandleFunc("GET /api/labs/glossary", func(w http.ResponseWriter, _ *http.Request) {
		stream.Reply(w, http.StatusOK, s.course.Shelves.Library().Terms)
	})
	api.HandleFunc("GET /api/lab", func(w http.ResponseWriter, r *http.Request) {
		stream.Reply(w, http.StatusOK, s.course.Settled(r.Context()))
	})
	api.HandleFunc("GET /api/lab/watch", s.serveLabState)
	api.HandleFunc("POST /api/lab/start", move(s, (*course.Course).Start))
	api.HandleFunc("POST /api/lab/answer", move(s, (*course.Course).Answer))
	api.HandleFunc("POST /api/lab/help", move(s, (*course.Course).Help))
	api.HandleFunc("POST /api/lab/next", move(s, (*course.Course).Next))
	api.HandleFunc("POST /api/lab/retry", move(s, (*course.Course).Retry))
	api.HandleFunc("POST /api/lab/leave", move(s, (*course.Course).Leave))
	api.HandleFunc("POST /api/lab/solve", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		output, end := stream.OutputLines(w), wire.ScriptOutput{Ended: true}
		if err := s.course.Solve(r.Context(), output); err != nil {
			end.Code, end.Text = 1, []byte(err.Error())
		}
		_ = json.NewEncoder(w).Encode(end)
	})
	// These are the course's own way into the sandbox.
	api.HandleFunc("GET /api/site", http.NotFound)
	api.HandleFunc("POST /api/site/", http.NotFound)
}

func move[T any](s *server, do func(*course.Course, context.Context, T) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request T
		err := decode(w, r, &request)
		if err == nil {
			request, err = do(s.course, r.Context(), request)
		}
		if err != nil {
			stream.Fail(w, http.StatusBadRequest, "%v", err)
			return
		}
		stream.Reply(w, http.StatusOK, request)
	}
}

func (s *server) serveLabState(w http.ResponseWriter, r *http.Request) {
	page, ctx, done := acceptListener(w, r)
	if page == nil {
		return
	}
	defer done()
	s.course.Begun()
	for state := range s.course.State.Follow(ctx) {
		if page.WriteJSON(state) != nil {
			return
		}
	}
}
