package probe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	v1 "k8s.io/api/core/v1"
	upstream "k8s.io/kubernetes/pkg/probe"
	httpprobe "k8s.io/kubernetes/pkg/probe/http"

	"controlplane.example/playground/backend/node/podspec"
	"controlplane.example/playground/backend/runtime"
)

// outputLimit is how much of a command's output the kubelet keeps.
const outputLimit = 10 << 10

// Dialer connects to a TCP port from the node. host is the pod's address unless
// the probe or hook names another.
type Dialer func(ctx context.Context, host string, port int) (net.Conn, error)

// Target is one run of a container.
type Target struct {
	Container *v1.Container
	PodIP     netip.Addr
	Dial      Dialer
	Exec      func(ctx context.Context, command []string, streams runtime.Streams) (int, error)
}

func (t Target) attempt(ctx context.Context, spec *v1.Probe) (upstream.Result, string) {
	timeout := seconds(max(spec.TimeoutSeconds, 1))
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch {
	case spec.Exec != nil:
		command := podspec.ExpandStatic(spec.Exec.Command, t.Container)
		switch code, output, err := t.run(ctx, command); {
		case err != nil && ctx.Err() != nil:
			return upstream.Failure, fmt.Sprintf("command timed out: %q timed out after %s", strings.Join(command, " "), timeout)
		case err != nil:
			return upstream.Unknown, "failed to exec in container: " + err.Error()
		case code != 0:
			return upstream.Failure, output
		}
		return upstream.Success, ""
	case spec.HTTPGet != nil:
		return t.get(ctx, spec.HTTPGet)
	case spec.TCPSocket != nil:
		return t.connect(ctx, spec.TCPSocket)
	case spec.GRPC != nil:
		return t.checkHealth(ctx, spec.GRPC, timeout)
	}
	return upstream.Unknown, "missing probe handler"
}

func (t Target) run(ctx context.Context, command []string) (code int, output string, err error) {
	var out head
	code, err = t.Exec(ctx, command, runtime.Streams{Stdout: &out, Stderr: &out})
	return code, out.String(), err
}

func (t Target) connect(ctx context.Context, action *v1.TCPSocketAction) (upstream.Result, string) {
	port, err := upstream.ResolveContainerPort(action.Port, t.Container)
	if err != nil {
		return upstream.Unknown, err.Error()
	}
	conn, err := t.Dial(ctx, cmp.Or(action.Host, t.PodIP.String()), port)
	if err != nil {
		return upstream.Failure, err.Error()
	}
	_ = conn.Close()
	return upstream.Success, ""
}

func (t Target) get(ctx context.Context, action *v1.HTTPGetAction) (upstream.Result, string) {
	request, err := httpprobe.NewRequestForHTTPGetAction(action, t.Container, t.PodIP.String(), "probe")
	if err != nil {
		return upstream.Unknown, err.Error()
	}
	result, output, err := httpprobe.DoHTTPProbe(request.WithContext(ctx), t.client(ctx, action))
	if err != nil {
		return upstream.Unknown, err.Error()
	}
	return result, strings.Replace(output, context.DeadlineExceeded.Error(), "context deadline exceeded (Client.Timeout exceeded while awaiting headers)", 1)
}

// unverified is how the kubelet speaks TLS to a pod.
func unverified() *tls.Config { return &tls.Config{InsecureSkipVerify: true} } //nolint:gosec

// client makes connections that end with ctx.
func (t Target) client(ctx context.Context, action *v1.HTTPGetAction) *http.Client {
	transport := &http.Transport{
		DisableKeepAlives: true, DisableCompression: true, TLSClientConfig: unverified(),
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			host, digits, _ := net.SplitHostPort(address)
			port, err := strconv.Atoi(digits)
			if err != nil {
				return nil, fmt.Errorf("no port in %q", address)
			}
			conn, err := t.Dial(ctx, host, port)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
	}
	if action.Protocol != nil && *action.Protocol == v1.HTTPProtocolHTTP2 {
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	return &http.Client{Transport: transport, CheckRedirect: httpprobe.RedirectChecker(false)}
}

func (t Target) checkHealth(ctx context.Context, action *v1.GRPCAction, timeout time.Duration) (upstream.Result, string) {
	address := net.JoinHostPort(t.PodIP.String(), strconv.Itoa(int(action.Port)))
	transport := insecure.NewCredentials()
	if action.Mode != nil && *action.Mode == v1.GRPCProbeModeTLS {
		transport = credentials.NewTLS(unverified())
	}
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(transport), grpc.WithUserAgent("kube-probe"), grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return t.Dial(ctx, t.PodIP.String(), int(action.Port))
		}))
	if err != nil {
		return upstream.Unknown, err.Error()
	}
	defer func() { _ = conn.Close() }()
	answer, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{Service: *cmp.Or(action.Service, new(""))})
	switch code := status.Code(err); {
	case code == codes.Unavailable:
		return upstream.Failure, fmt.Sprintf("timeout: failed to connect service %q within %v: %s", address, timeout, status.Convert(err).Message())
	case code == codes.Unimplemented:
		return upstream.Failure, "error: this server does not implement the grpc health protocol (grpc.health.v1.Health): " + status.Convert(err).Message()
	case code == codes.DeadlineExceeded:
		return upstream.Failure, fmt.Sprintf("timeout: health rpc did not complete within %v", timeout)
	case err != nil:
		return upstream.Failure, "error: health rpc probe failed: " + err.Error()
	case answer.GetStatus() != health.HealthCheckResponse_SERVING:
		return upstream.Failure, fmt.Sprintf("service unhealthy (responded with %q)", answer.GetStatus())
	}
	return upstream.Success, ""
}

// Hook runs a postStart or preStop hook of a container of pod, for as long as it
// takes. Any answer satisfies an HTTP hook, even an error page.
func (t Target) Hook(ctx context.Context, hook *v1.LifecycleHandler, pod *v1.Pod) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failed := func(kind string, what any, err error) error {
		return fmt.Errorf("%s lifecycle hook (%v) for Container %q in Pod %q failed - error: %w", kind, what, t.Container.Name, podspec.FullName(pod), err)
	}
	switch {
	case hook.Exec != nil:
		code, output, err := t.run(ctx, hook.Exec.Command)
		if err == nil && code != 0 {
			err = fmt.Errorf("command '%s' exited with %d, message: %q", strings.Join(hook.Exec.Command, " "), code, output)
		}
		if err != nil {
			return failed("Exec", hook.Exec.Command, err)
		}
	case hook.HTTPGet != nil:
		if err := t.notify(ctx, hook.HTTPGet); err != nil {
			return failed("HTTP", hook.HTTPGet.Path, err)
		}
	case hook.Sleep != nil:
		select {
		case <-time.After(time.Duration(min(hook.Sleep.Seconds, math.MaxInt32)) * time.Second):
		case <-ctx.Done():
			return failed("Sleep", hook.Sleep.Seconds, errors.New("container terminated before sleep hook finished"))
		}
	default:
		return errors.New("cannot run handler: a hook needs exec, httpGet or sleep")
	}
	return nil
}

func (t Target) notify(ctx context.Context, action *v1.HTTPGetAction) error {
	request, err := httpprobe.NewRequestForHTTPGetAction(action, t.Container, t.PodIP.String(), "lifecycle")
	if err != nil {
		return err
	}
	response, err := t.client(ctx, action).Do(request.WithContext(ctx))
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	return nil
}

// head keeps the start of what two streams write.
type head struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text.Write(p[:min(len(p), outputLimit-h.text.Len())])
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.ToValidUTF8(h.text.String(), "\uFFFD")
}
