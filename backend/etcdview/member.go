package etcdview

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"

	"controlplane.example/playground/backend/tap"
)

const (
	// patience is how long a member has to answer before it counts as silent.
	patience = 2 * time.Second
	// fresh is how long an answer serves everyone who asks.
	fresh = 250 * time.Millisecond
	// maxAnswer holds the largest value, or a very long list of keys.
	maxAnswer = 64 << 20
)

// member is the connection to one member.
type member struct {
	url  string
	conn *grpc.ClientConn
	http *http.Client

	mu   sync.Mutex
	last answer
	// asking closes when the question under way ends. It is nil if there is none.
	asking chan struct{}

	// listing and compacted are the results of the last read.
	listing   atomic.Pointer[listing]
	compacted atomic.Int64
}

// answer is what a member says of itself, or with absence why it does not.
type answer struct {
	at      time.Time
	absence string
	raft    raftStatus
	status  *pb.StatusResponse
	// members is nil for a learner, which may not be asked for them.
	members []*pb.Member
}

// raftStatus is the expvar "raft.status".
type raftStatus struct {
	tap.RaftState
	Commit   uint64 `json:"commit"`
	Progress map[string]struct {
		Match uint64 `json:"match"`
		State string `json:"state"`
	} `json:"progress"`
}

func dial(url string, config *tls.Config) (*member, error) {
	conn, err := grpc.NewClient(strings.TrimPrefix(url, "https://"),
		grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithIdleTimeout(time.Minute),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswer)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: time.Second / 2, Multiplier: 1, MaxDelay: time.Second}, MinConnectTimeout: 10 * time.Second}))
	transport := &http.Transport{TLSClientConfig: config, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: patience}
	return &member{url: url, conn: conn, http: &http.Client{Transport: transport}}, err
}

// ask returns a recent answer. A member that was silent or slow a moment ago is
// not waited for, so that a frozen one does not hold up the picture of the rest.
func (m *member) ask(ctx context.Context) answer {
	m.mu.Lock()
	age := time.Since(m.last.at)
	if m.asking == nil && age > fresh {
		m.asking = make(chan struct{})
		go m.refresh()
	}
	asking := m.asking
	m.mu.Unlock()
	if asking != nil {
		wait := fresh
		if age > 2*patience {
			wait = 2 * patience
		}
		select {
		case <-asking:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.last.at.IsZero() {
		return answer{absence: silent}
	}
	return m.last
}

// The absences of a [wire.RaftMember].
const (
	down       = "down"
	silent     = "silent"
	notStarted = "not started"
)

func (m *member) refresh() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	got, err := m.question(ctx)
	if err != nil {
		got = answer{absence: down}
		if timeout := (interface{ Timeout() bool })(nil); ctx.Err() != nil || errors.As(err, &timeout) && timeout.Timeout() {
			got.absence = silent
		}
	}
	got.at = time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.asking)
	m.last, m.asking = got, nil
}

func (m *member) question(ctx context.Context) (got answer, err error) {
	if got.status, err = pb.NewMaintenanceClient(m.conn).Status(ctx, &pb.StatusRequest{}); err != nil {
		return got, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.url+"/debug/vars", nil)
	if err != nil {
		return got, err
	}
	response, err := m.http.Do(request)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	vars := struct {
		Raft *raftStatus `json:"raft.status"`
	}{&got.raft}
	if err := json.NewDecoder(response.Body).Decode(&vars); err != nil {
		return got, err
	}
	got.raft.Learner = got.status.IsLearner
	if list, err := pb.NewClusterClient(m.conn).MemberList(ctx, &pb.MemberListRequest{}); err == nil {
		got.members = list.Members
	}
	return got, nil
}
