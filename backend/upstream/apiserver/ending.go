package apiserver

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/wire"
)

const (
	maxMessage = 4096
	withheld   = "details are left out of the trace, because they may quote a credential"
)

// succeed ends a request that the server answered with success.
func (w *write) succeed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stored {
		return
	}
	skipped := wire.Event{Stage: wire.StageStore, Outcome: wire.OutcomeSkipped, Message: "the request stores nothing"}
	if w.dryRun {
		skipped.Message = "it is a dry run"
	} else if w.verb == "deletecollection" {
		skipped.Message = "there is none to delete"
	}
	w.passLocked(skipped)
	w.flushLocked()
}

// fail ends a request with the server's error, at the stage that it came from.
func (w *write) fail(status *metav1.Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var last wire.Event
	if n := len(w.request.Stages); n > 0 {
		last = w.request.Stages[n-1]
	}
	if last.Outcome != wire.OutcomeRefused {
		w.passLocked(wire.Event{Stage: blame(last.Stage, status)})
	}
	end := &w.request.Stages[len(w.request.Stages)-1]
	end.Code, end.Outcome = int(status.Code), wire.OutcomeRefused
	if status.Code >= http.StatusInternalServerError && !isMisfit(status) {
		end.Outcome = wire.OutcomeFailed
	}
	message := status.Message
	if w.private && mayQuoteObject(end.Stage, status) {
		message = withoutValues(status)
	}
	if end.Message != "" {
		message += ": " + end.Message
	}
	end.Message = clip(message, maxMessage)
	w.flushLocked()
}

// blame names the stage of an error that no tap saw arise, from the last stage
// passed. Decoding and validation have no hook, and neither has reading the
// stored object before an update.
func blame(passed wire.Stage, status *metav1.Status) wire.Stage {
	switch {
	case passed == wire.StageAuthenticate && status.Code != http.StatusForbidden:
		return wire.StageFlowControl
	case passed == wire.StageAuthenticate, passed == wire.StageFlowControl:
		// Impersonation is authorized between these.
		return wire.StageAuthorize
	case isMisfit(status):
		return wire.StageValidate
	}
	switch status.Code {
	case http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return wire.StageValidate
	case http.StatusForbidden:
		if passed != wire.StageAdmit {
			// RBAC checks for privilege escalation in the resource's own handler.
			return wire.StageValidate
		}
	}
	return wire.StageStore
}

// isMisfit reports whether a server-side apply did not fit the schema. Upstream
// answers that with a bare 500.
func isMisfit(status *metav1.Status) bool {
	return strings.HasPrefix(status.Message, "failed to create typed patch object")
}

// mayQuoteObject is true of any error after the body is read, but for the ones
// that storage words from the object's name alone.
func mayQuoteObject(stage wire.Stage, status *metav1.Status) bool {
	byName := stage == wire.StageStore && (status.Code == http.StatusNotFound || status.Code == http.StatusConflict)
	return slices.Index(stageOrder, stage) > slices.Index(stageOrder, wire.StageAuthorize) && !byName
}

// withoutValues keeps only the kind of each error and its field.
func withoutValues(status *metav1.Status) string {
	parts := []string{http.StatusText(int(status.Code))}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if part := strings.TrimSpace(cause.Field + " " + string(cause.Type)); part != "" {
				parts = append(parts, part)
			}
		}
	}
	return strings.Join(append(parts, withheld), "; ")
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
