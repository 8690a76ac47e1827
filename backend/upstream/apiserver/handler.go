package apiserver

import (
	"context"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// maxErrorBody bounds how much of a refusal is kept for decoding.
const maxErrorBody = 1 << 20

// observeWrites goes outside the whole handler chain, so that it sees requests
// that the first filter refuses.
func (t *taps) observeWrites(next http.Handler, c *genericapiserver.Config) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w, info := t.begin(r, c)
		if w == nil {
			next.ServeHTTP(rw, r)
			return
		}
		if !t.hold(r, w, info, c) {
			return
		}
		answer := &response{ResponseWriter: rw}
		next.ServeHTTP(responsewriter.WrapForHTTP1Or2(answer), r.WithContext(context.WithValue(r.Context(), writeKey{}, w)))
		if answer.code < http.StatusBadRequest {
			w.succeed()
		} else {
			w.fail(answer.status())
		}
		w.update(func(request *tap.Request) {
			if _, component := trace.ActorOf(request.User); component == wire.ComponentClient {
				t.send(tap.Record{Answer: &wire.Answer{Request: request.ID, Time: time.Now()}})
			}
		})
	})
}

// begin returns nil for reads, and for streams such as exec.
func (t *taps) begin(r *http.Request, c *genericapiserver.Config) (*write, *request.RequestInfo) {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil, nil
	}
	info, err := c.RequestInfoResolver.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest || info.Verb == "" || c.LongRunningFunc(r, info) {
		return nil, nil
	}
	object := wire.ObjectRef{Kind: info.Resource, Namespace: info.Namespace, Name: info.Name}
	if kind, ok := t.kinds.Load(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}); ok {
		object.Kind = kind.(string)
	}
	if object.Kind == "Namespace" {
		object.Namespace = ""
	}
	client, _, _ := strings.Cut(r.UserAgent(), "/")
	now := time.Now()
	return &write{
		send: t.send, verb: info.Verb, private: holdsCredentials(info), lastEnd: now,
		request: tap.Request{
			Received: now, Client: clip(client, 64), Command: clip(r.Header.Get("Kubectl-Session"), 64),
			Verb: info.Verb, Subresource: info.Subresource, Object: object,
		},
	}, info
}

func holdsCredentials(info *request.RequestInfo) bool {
	return info.Resource == "secrets" || info.Resource == "tokenreviews" || info.Subresource == "token"
}

// response remembers the status code, and the body of an error.
type response struct {
	http.ResponseWriter
	code int
	body []byte
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) WriteHeader(code int) {
	r.code = code
	r.ResponseWriter.WriteHeader(code)
}

func (r *response) Write(p []byte) (int, error) {
	if r.code >= http.StatusBadRequest && len(r.body) < maxErrorBody {
		r.body = append(r.body, p...)
	}
	return r.ResponseWriter.Write(p)
}

// status returns the error as the client got it. Flow control answers in plain
// text, and the largest errors come compressed.
func (r *response) status() *metav1.Status {
	status := &metav1.Status{}
	if strings.HasPrefix(r.Header().Get("Content-Type"), "text/plain") {
		status.Message = strings.TrimSpace(string(r.body))
	} else if _, _, err := legacyscheme.Codecs.UniversalDeserializer().Decode(r.body, nil, status); err != nil {
		status.Message = http.StatusText(r.code)
	}
	status.Code = int32(r.code)
	return status
}
