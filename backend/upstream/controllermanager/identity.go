package controllermanager

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/config"

	"controlplane.example/playground/backend/upstream/daemon"
)

// nameHolder makes this process hold its Lease as NODE_UUID. Upstream calls itself
// HOST_UUID and has no way to say otherwise, so the name is translated on its way
// to the API server and back.
func nameHolder(c *config.Config) {
	host, _ := os.Hostname()
	node, _ := daemon.Node()
	election := c.ComponentConfig.Generic.LeaderElection
	leases := "/namespaces/" + election.ResourceNamespace + "/leases"
	c.EventRecorder = holderRecorder{c.EventRecorder, host, node}
	c.Kubeconfig.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return holderTransport{next, host, node, leases, leases + "/" + election.ResourceName}
	})
}

func rename(holder, from, to string) string {
	if id, ok := strings.CutPrefix(holder, from+"_"); ok {
		return to + "_" + id
	}
	return holder
}

type holderRecorder struct {
	record.EventRecorder
	host, node string
}

func (r holderRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	r.Event(object, eventType, reason, rename(fmt.Sprintf(format, args...), r.host, r.node))
}

type holderTransport struct {
	next       http.RoundTripper
	host, node string
	// The ends of the paths at which the Lease is created, and found.
	create, find string
}

func (t holderTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t holderTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	creates := request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, t.create)
	if !creates && !strings.HasSuffix(request.URL.Path, t.find) {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		body, err := translate(request.Body, request.Header, t.host, t.node)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := translate(response.Body, response.Header, t.node, t.host)
	if err != nil {
		return nil, err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

// translate reads and closes a body. One that is no held Lease stays as it is.
func translate(body io.ReadCloser, header http.Header, from, to string) ([]byte, error) {
	defer body.Close()
	encoded, err := io.ReadAll(body)
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	format, known := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	if err != nil || !known {
		return encoded, err
	}
	object, _ := runtime.Decode(format.Serializer, encoded)
	lease, _ := object.(*coordinationv1.Lease)
	if lease == nil || lease.Spec.HolderIdentity == nil {
		return encoded, nil
	}
	lease.Spec.HolderIdentity = new(rename(*lease.Spec.HolderIdentity, from, to))
	return runtime.Encode(scheme.Codecs.EncoderForVersion(format.Serializer, coordinationv1.SchemeGroupVersion), lease)
}
