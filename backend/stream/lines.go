package stream

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"

	"controlplane.example/playground/backend/wire"
)

// Post sends a value as JSON, and decodes the answer.
func (c *Client) Post(ctx context.Context, path string, request, answer any) error {
	body, err := c.post(ctx, path, request)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(io.LimitReader(body, wire.MaxMessage)).Decode(answer)
}

func (c *Client) post(ctx context.Context, path string, request any) (io.ReadCloser, error) {
	text, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	response, err := c.Do(ctx, http.MethodPost, path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if err := Failure(response); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

// Lines posts a value, and yields each JSON line of the answer. An error is the last.
func Lines[T any](ctx context.Context, c *Client, path string, request any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		body, err := c.post(ctx, path, request)
		if err == nil {
			defer body.Close()
			lines := bufio.NewScanner(body)
			for lines.Buffer(nil, wire.MaxMessage); err == nil && lines.Scan(); {
				var value T
				if err = json.Unmarshal(lines.Bytes(), &value); err == nil && !yield(value, nil) {
					return
				}
			}
			if err == nil {
				err = lines.Err()
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// Take decodes a request's whole body, after which its context ends when the caller
// hangs up. If it cannot, it answers with the error.
func Take(w http.ResponseWriter, r *http.Request, value any) bool {
	text, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		Fail(w, http.StatusBadRequest, "%v", err)
	}
	return err == nil
}

// OutputLines returns a writer that sends each write as a line of [wire.ScriptOutput].
func OutputLines(w http.ResponseWriter) io.Writer { return outputLines{json.NewEncoder(Flushing(w))} }

type outputLines struct{ lines *json.Encoder }

func (o outputLines) Write(text []byte) (int, error) {
	return len(text), o.lines.Encode(wire.ScriptOutput{Text: text})
}
