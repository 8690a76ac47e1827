package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"k8s.io/client-go/kubernetes"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// check asks a component itself whether it is healthy. An etcd member that
// answers gives its Raft state either way.
type check func(context.Context) (*wire.Member, error)

// reconnect finds a member soon after it returns. gRPC would wait up to two minutes.
var reconnect = grpc.WithConnectParams(grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.5, MaxDelay: time.Second},
	MinConnectTimeout: 10 * time.Second,
})

var errSilent = errors.New("it does not answer")

// makeClients connects to nothing yet.
func (s *sandbox) makeClients() error {
	controlplane.RereadCertificates()
	etcdTLS, err := s.plane.TLS(controlplane.EtcdClient, controlplane.EtcdCA)
	if err != nil {
		return err
	}
	s.etcd, err = clientv3.New(clientv3.Config{
		Endpoints: s.plane.EtcdURLs(), TLS: etcdTLS, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{reconnect, grpc.WithChainStreamInterceptor(endRewoundWatches)},
		// Moves the watch off a frozen member. Ten seconds is gRPC's least.
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 5 * time.Second,
	})
	if err != nil {
		return err
	}
	s.own(s.etcd)
	clusterTLS, err := s.plane.TLS(controlplane.Supervisor, controlplane.ClusterCA)
	if err != nil {
		return err
	}
	if s.api, err = kubernetes.NewForConfig(s.plane.REST(controlplane.Supervisor)); err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: clusterTLS}}
	s.checks = map[string]check{}
	for _, c := range controlplane.PossibleComponents() {
		url := s.plane.Ports.URL(c)
		switch c.Program {
		case controlplane.Etcd:
			conn, err := grpc.NewClient(strings.TrimPrefix(url, "https://"), grpc.WithTransportCredentials(credentials.NewTLS(etcdTLS)), reconnect)
			if err != nil {
				return err
			}
			s.own(conn)
			s.checks[c.Name] = memberCheck(etcdserverpb.NewMaintenanceClient(conn))
		case wire.ComponentControllerManager:
			s.checks[c.Name] = httpCheck(client, url+"/healthz")
		default:
			s.checks[c.Name] = httpCheck(client, url+"/readyz")
		}
	}
	return nil
}

func memberCheck(client etcdserverpb.MaintenanceClient) check {
	return func(ctx context.Context) (*wire.Member, error) {
		status, err := client.Status(ctx, &etcdserverpb.StatusRequest{})
		if err != nil {
			return nil, errSilent
		}
		member := &wire.Member{Leader: status.Leader == status.Header.MemberId, Learner: status.IsLearner, Term: status.RaftTerm, Revision: status.Header.Revision}
		if len(status.Errors) > 0 {
			return member, errors.New(strings.Join(status.Errors, "; "))
		}
		return member, nil
	}
}

func httpCheck(client *http.Client, url string) check {
	return func(ctx context.Context) (*wire.Member, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return nil, err
		}
		response, err := client.Do(request)
		if invalid := new(tls.CertificateVerificationError); errors.As(err, &invalid) {
			return nil, fmt.Errorf("its certificate is refused: %s", timeless(invalid.Err))
		} else if err != nil {
			return nil, errSilent
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		if response.StatusCode == http.StatusOK {
			return nil, nil
		}
		var failed []string
		for line := range strings.Lines(string(body)) {
			if rest, ok := strings.CutPrefix(line, "[-]"); ok {
				name, _, _ := strings.Cut(rest, " ")
				failed = append(failed, name)
			}
		}
		return nil, fmt.Errorf("%s answers %d %s", request.URL.Path, response.StatusCode, strings.Join(failed, ", "))
	}
}

// timeless drops the present time from an x509 error, which would make each status
// differ from the last.
func timeless(err error) string {
	text, _, _ := strings.Cut(err.Error(), ": current time")
	return text
}
