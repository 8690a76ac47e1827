package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/stream"
)

// call sends a request to the playground that runs on dir, and returns the body
// of a successful answer.
func call(ctx context.Context, dir datadir.Dir, method, path string, body io.Reader) (io.ReadCloser, error) {
	server, err := dir.Server()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, server.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+server.Token)
	// A transport of its own, so that no proxy variable sends the token elsewhere.
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("the playground at %s does not answer: %w", server.URL, err)
	}
	if err := stream.Failure(response); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

func get(ctx context.Context, dir datadir.Dir, path string, answer any) error {
	return exchange(ctx, dir, http.MethodGet, path, nil, answer)
}

// post sends a command, and replaces it with the answer.
func post(ctx context.Context, dir datadir.Dir, path string, command any) error {
	text, err := json.Marshal(command)
	if err != nil {
		return err
	}
	return exchange(ctx, dir, http.MethodPost, path, bytes.NewReader(text), command)
}

func exchange(ctx context.Context, dir datadir.Dir, method, path string, request io.Reader, answer any) error {
	body, err := call(ctx, dir, method, path, request)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(answer)
}

// follow hands a streamed answer to read. An interrupt is a clean end.
func follow(ctx context.Context, dir datadir.Dir, path string, read func(io.Reader) error) error {
	body, err := call(ctx, dir, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	switch err := read(body); {
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the sandbox stopped or was reset")
	default:
		return err
	}
}

func copyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}
