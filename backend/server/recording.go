package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

// recordingData returns bytes that are bounded, and otherwise not to be trusted. Reading fails if
// they are cut short.
func recordingData(ctx context.Context, sandbox *stream.Client) (io.ReadCloser, error) {
	response, err := sandbox.Do(ctx, http.MethodGet, "/recording", nil)
	if err != nil {
		return nil, errors.New("the sandbox stopped before it answered")
	}
	if err = stream.Failure(response); err == nil && (response.ContentLength <= 0 || response.ContentLength > wire.MaxRecording) {
		err = fmt.Errorf("the sandbox did not answer with a recording of at most %d MiB", wire.MaxRecording>>20)
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

func (b bench) serveRecording(w http.ResponseWriter, r *http.Request) {
	serveRecording(w, r, b.seat.State())
}

// serveRecording streams the file, so the server holds none of it.
func serveRecording(w http.ResponseWriter, r *http.Request, state seat.State) {
	if state.Sandbox == nil {
		stream.Fail(w, http.StatusServiceUnavailable, "%v", state.Absence())
		return
	}
	data, err := recordingData(r.Context(), state.Sandbox)
	if err != nil {
		stream.Fail(w, http.StatusBadGateway, "%v", err)
		return
	}
	defer data.Close()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="recording-`+time.Now().Format("2006-01-02-150405")+`.html"`)
	if web.Recording(data, false).Render(r.Context(), w) != nil {
		// A clean end would pass a cut file off as whole.
		panic(http.ErrAbortHandler)
	}
}
