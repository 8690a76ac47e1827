// Package progress reads the report that a Docker engine streams while it pulls or
// imports an image.
package progress

import (
	"encoding/json"
	"errors"
	"io"
)

type message struct {
	ID, Status     string
	ProgressDetail struct{ Current, Total int64 }
	ErrorDetail    *struct{ Message string }
}

// Follow reads a report to its end, and returns the failure that it tells of: the
// request has succeeded by then, whatever happens. After each message it calls
// tell with the bytes downloaded and the bytes known of, over all layers.
func Follow(report io.Reader, tell func(done, total int64)) error {
	type layer struct{ done, total int64 }
	layers := map[string]layer{}
	for messages := json.NewDecoder(report); ; {
		var m message
		if err := messages.Decode(&m); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if m.ErrorDetail != nil {
			return errors.New(m.ErrorDetail.Message)
		}
		switch l := layers[m.ID]; m.Status {
		case "Downloading":
			layers[m.ID] = layer{m.ProgressDetail.Current, max(m.ProgressDetail.Current, m.ProgressDetail.Total)}
		case "Download complete", "Pull complete":
			layers[m.ID] = layer{l.total, l.total}
		}
		var sum layer
		for _, l := range layers {
			sum.done, sum.total = sum.done+l.done, sum.total+l.total
		}
		tell(sum.done, sum.total)
	}
}
