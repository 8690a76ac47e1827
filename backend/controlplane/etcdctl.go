package controlplane

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/grpclog"
)

// memberPatience is how long etcdctl's choice of a member waits for each.
const memberPatience = time.Second

// EtcdctlFlags are the flags of etcdctl for which a sandbox has a default.
var EtcdctlFlags = []string{"endpoints", "cacert", "cert", "key"}

// EtcdctlVariable names the variable that holds the default for a flag.
func EtcdctlVariable(flag string) string { return "PLAYGROUND_ETCD_" + strings.ToUpper(flag) }

// EtcdctlDefaults returns the variables that [EtcdctlDefault] reads. They name every
// possible member, since a shell outlasts changes of membership.
func (p *Plane) EtcdctlDefaults() map[string]string {
	return map[string]string{
		EtcdctlVariable("endpoints"): strings.Join(p.Ports.urls(PossibleMembers()), ","),
		EtcdctlVariable("cacert"):    p.path(certFile(EtcdCA)),
		EtcdctlVariable("cert"):      p.path(certFile(EtcdClient)),
		EtcdctlVariable("key"):       p.path(keyFile(EtcdClient)),
	}
}

// EtcdctlDefault returns this environment's default for a flag, if any. Commands
// such as "snapshot save" take one endpoint, so that is the first voting member
// with a leader, or else the first that answers, or else the first.
func EtcdctlDefault(flag string) string {
	given := func(flag string) string { return os.Getenv(EtcdctlVariable(flag)) }
	if flag != "endpoints" || given(flag) == "" {
		return given(flag)
	}
	urls := strings.Split(given(flag), ",")
	config, err := transport.TLSInfo{CertFile: given("cert"), KeyFile: given("key"), TrustedCAFile: given("cacert")}.ClientConfig()
	if err != nil {
		return urls[0]
	}
	// A member that is down is no news here. etcdctl sets its own logger later.
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard))
	var answering []string
	for _, url := range urls {
		if status, err := askStatus(url, credentials.NewTLS(config)); err == nil && !status.IsLearner {
			if status.Leader != 0 {
				return url
			}
			answering = append(answering, url)
		}
	}
	return append(answering, urls[0])[0]
}

func askStatus(url string, secure credentials.TransportCredentials) (*etcdserverpb.StatusResponse, error) {
	conn, err := grpc.NewClient(strings.TrimPrefix(url, "https://"), grpc.WithTransportCredentials(secure))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), memberPatience)
	defer cancel()
	return etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
}
