package fault

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// plane is a playground within one test, whose commands are given as one string.
type plane struct {
	*testbed.Playground
	t *testing.T
}

// step runs a subtest on a playground that later steps go on with, unless it fails.
func (p plane) step(name string, test func(t *testing.T, p plane)) {
	if !p.t.Run(name, func(t *testing.T) { test(t, plane{p.Playground, t}) }) {
		p.t.FailNow()
	}
}

func (p plane) do(line string) string {
	p.t.Helper()
	return p.Run(p.t, strings.Fields(line)...)
}

func (p plane) attempt(line string) (string, error) { return p.Try("", strings.Fields(line)...) }

// refusal is nil if the command fails, and says all the words.
func (p plane) refusal(line string, words ...string) error {
	out, err := p.attempt(line)
	if err == nil {
		return fmt.Errorf("%q succeeded: %s", line, out)
	}
	for _, word := range words {
		if !strings.Contains(strings.Replace(err.Error(), line, "", 1), word) {
			return fmt.Errorf("want %q in: %w", word, err)
		}
	}
	return nil
}

func (p plane) refuses(line string, words ...string) {
	p.t.Helper()
	if err := p.refusal(line, words...); err != nil {
		p.t.Fatal(err)
	}
}

func (p plane) comesToRefuse(line string, words ...string) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error { return p.refusal(line, words...) })
}

func (p plane) comesToPrint(line, want string) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		out, err := p.attempt(line)
		if err == nil && !strings.Contains(out, want) {
			err = fmt.Errorf("%q prints %q, want %q in it", line, out, want)
		}
		return err
	})
}

func (p plane) status() (status wire.Status) {
	p.t.Helper()
	p.Get(p.t, "/api/status", &status)
	return status
}

func (p plane) component(name string) wire.Component {
	p.t.Helper()
	all := p.status().Components
	return all[slices.IndexFunc(all, func(c wire.Component) bool { return c.Name == name })]
}

func (p plane) awaitComponent(name string, met func(wire.Component) bool) (c wire.Component) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		if c = p.component(name); !met(c) {
			return fmt.Errorf("%s is %+v", name, c)
		}
		return nil
	})
	return c
}

// awaitFaults waits until just these are in force.
func (p plane) awaitFaults(titles ...string) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		var active []string
		for _, f := range p.status().Faults {
			active = append(active, fault.Title(f))
		}
		if !slices.Equal(active, titles) {
			return fmt.Errorf("in force: %q, want %q", active, titles)
		}
		return nil
	})
}

// leader waits for a leader other than those named.
func (p plane) leader(not ...string) (name string) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		for _, c := range p.status().Components {
			if name = c.Name; c.Member != nil && c.Member.Leader && !slices.Contains(not, name) {
				return nil
			}
		}
		return fmt.Errorf("no leader, apart from %q", not)
	})
	return name
}

func (p plane) write(name string) error {
	_, err := p.Client.CoreV1().ConfigMaps("default").Create(p.t.Context(), &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: name + "-"}}, metav1.CreateOptions{})
	return err
}

func (p plane) comesToTakeWrites() {
	p.t.Helper()
	testbed.Eventually(p.t, func() error { return p.write("probe") })
}

type raftMember struct {
	ID         uint64
	Name       string
	ClientURLs []string
	IsLearner  bool
}

func (p plane) raftMembers() map[string]raftMember {
	p.t.Helper()
	var list struct{ Members []raftMember }
	if err := json.Unmarshal([]byte(p.do("etcdctl member list -w json")), &list); err != nil {
		p.t.Fatal(err)
	}
	members := map[string]raftMember{}
	for _, m := range list.Members {
		members[m.Name] = m
	}
	return members
}

// etcdMetric reads one sample from a member itself.
func (p plane) etcdMetric(m raftMember, sample string) float64 {
	p.t.Helper()
	pki := filepath.Join(p.Cluster(), "pki", "etcd")
	pair, err := tls.LoadX509KeyPair(filepath.Join(pki, "client.crt"), filepath.Join(pki, "client.key"))
	if err != nil {
		p.t.Fatal(err)
	}
	pool, err := cert.NewPool(filepath.Join(pki, "ca.crt"))
	if err != nil {
		p.t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(p.t.Context(), http.MethodGet, m.ClientURLs[0]+"/metrics", nil)
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool, MinVersion: tls.VersionTLS12}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(text), "\n"+sample+" ")
	rest, _, _ = strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(rest, 64)
	if err != nil {
		p.t.Fatalf("%s has no %s", m.Name, sample)
	}
	return value
}
