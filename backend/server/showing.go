package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

const (
	// showingTimeout bounds one try at the landing page's recording, and showingRetry follows a failure.
	showingTimeout, showingRetry = 5 * time.Minute, time.Minute
	// showingSilence is how long a cluster whose workloads are ready must do nothing for its run to be over.
	showingSilence = time.Second
)

// show keeps the data and not the page, so that a new version's player plays it.
func (s *shared) show(ctx context.Context, file string) {
	data, _ := os.ReadFile(file)
	for !isWhole(data) {
		var err error
		if data, err = s.recordExample(ctx); err == nil && isWhole(data) {
			if err := renameio.WriteFile(file, data, 0o600, renameio.WithTempDir(filepath.Dir(file))); err != nil {
				s.Hall.Log.Warn("Cannot keep the landing page's recording for the next start", "error", err)
			}
			break
		}
		if ctx.Err() != nil {
			return
		}
		s.Hall.Log.Error("Cannot make the landing page's recording", "error", err)
		select {
		case <-time.After(showingRetry):
		case <-ctx.Done():
			return
		}
	}
	var page bytes.Buffer
	if web.Recording(bytes.NewReader(data), true).Render(ctx, &page) == nil {
		s.showing.Set(page.Bytes())
	}
}

func isWhole(data []byte) bool {
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		_, err = io.CopyN(io.Discard, unpacked, wire.MaxUnpacked)
		return errors.Is(err, io.EOF)
	}
	return false
}

// recordExample applies the editor's first example on a seat whose token nobody is told.
func (s *shared) recordExample(ctx context.Context) ([]byte, error) {
	// With an end of its own, the seat is not subject to the visitors' limit, and goes even if the server is killed.
	ends := time.Now().Add(showingTimeout)
	p, err := s.Hall.Admit(store.Seat{Ends: ends})
	if err != nil {
		return nil, err
	}
	// If this fails, the hall removes it at its end.
	defer func() { _ = p.Remove() }()
	ctx, cancel := context.WithDeadline(ctx, ends)
	defer cancel()
	defer context.AfterFunc(p.Life, cancel)()
	go keepAwake(ctx, p)

	state := p.Seat.State()
	for ; !state.Ready; state = p.Seat.State() {
		select {
		case <-state.Changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("its sandbox did not get ready: %w", ctx.Err())
		}
	}
	if err := applyAndSettle(ctx, state.Sandbox, web.Examples()[0].Text); err != nil {
		return nil, err
	}
	data, err := recordingData(ctx, state.Sandbox)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return io.ReadAll(data)
}

func keepAwake(ctx context.Context, p *hall.Place) {
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ticks:
			p.Wake()
		case <-ctx.Done():
			return
		}
	}
}

// applyAndSettle returns once the workloads of a manifest are ready, and nothing more follows.
func applyAndSettle(ctx context.Context, sandbox *stream.Client, manifest string) error {
	feed, err := sandbox.Socket(ctx, "/feed", wire.MaxMessage)
	if err != nil {
		return err
	}
	defer feed.Close()
	defer context.AfterFunc(ctx, func() { feed.Close() })()
	// After the snapshot, no change is missed.
	if err := feed.ReadJSON(new(wire.Feed)); err != nil {
		return err
	}
	response, err := sandbox.Do(ctx, http.MethodPost, "/apply", strings.NewReader(manifest))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := stream.Failure(response); err != nil {
		return err
	}
	for unready, hasBegun := map[string]bool{}, false; ; {
		var message wire.Feed
		var timeout net.Error
		if err := feed.ReadJSON(&message); errors.As(err, &timeout) && timeout.Timeout() {
			return nil
		} else if err != nil {
			return fmt.Errorf("the example did not get ready: %w", err)
		}
		for _, entry := range message.Entries {
			isNews := entry.Event != nil && !entry.Event.Background
			if c := entry.Change; c != nil && c.Object != nil && c.Object.Workload != nil {
				if hasBegun, isNews, unready[c.Key] = true, true, true; c.Object.Workload.Ready == c.Object.Workload.Desired {
					delete(unready, c.Key)
				}
			}
			if hasBegun && len(unready) == 0 && isNews {
				_ = feed.SetReadDeadline(time.Now().Add(showingSilence))
			}
		}
	}
}
