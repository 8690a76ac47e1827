package class

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// The namespaces of docker/kubernetes.
const serverSpace, seatSpace = "playground", "playground-seats"

// hostCluster is a playground on Docker, which here is the cluster that hosts a class.
type hostCluster struct {
	*testbed.Playground
	t     *testing.T
	image string
}

func (c hostCluster) kubectl(namespace string, args ...string) string {
	c.t.Helper()
	return c.Run(c.t, append([]string{"kubectl", "-n", namespace}, args...)...)
}

func (c hostCluster) install(file string) {
	c.t.Helper()
	manifest, err := os.ReadFile(filepath.Join(testbed.Root, "docker", "kubernetes", file))
	if err == nil {
		edits := strings.NewReplacer("&image controlplane-playground", "&image "+c.image, "--spares=2", "--spares=0")
		_, err = c.Try(edits.Replace(string(manifest)), "kubectl", "apply", "-f", "-")
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c hostCluster) pods(namespace string) []v1.Pod {
	c.t.Helper()
	found, err := c.Client.CoreV1().Pods(namespace).List(c.t.Context(), metav1.ListOptions{})
	if err != nil {
		c.t.Fatal(err)
	}
	return found.Items
}

// awaitSeats waits until their namespace holds this many pods and claims.
func (c hostCluster) awaitSeats(pods, claims int) {
	c.t.Helper()
	testbed.Eventually(c.t, func() error {
		found, err := c.Client.CoreV1().PersistentVolumeClaims(seatSpace).List(c.t.Context(), metav1.ListOptions{})
		if now := len(c.pods(seatSpace)); err == nil && (now != pods || len(found.Items) != claims) {
			err = fmt.Errorf("there are %d pods and %d claims, not %d and %d", now, len(found.Items), pods, claims)
		}
		return err
	})
}

// reach waits for a server that has been restarted so often, and forwards a port to it.
func (c hostCluster) reach(restarts int32) testbed.Hall {
	c.t.Helper()
	h := testbed.Hall{Playground: &testbed.Playground{}}
	var pod v1.Pod
	testbed.Eventually(c.t, func() error {
		pods := c.pods(serverSpace)
		if len(pods) != 1 || len(pods[0].Status.ContainerStatuses) == 0 || pods[0].Status.ContainerStatuses[0].RestartCount < restarts {
			return fmt.Errorf("the server has not started: %v", pods)
		}
		pod = pods[0]
		log, _ := c.Client.CoreV1().Pods(serverSpace).GetLogs(pod.Name, &v1.PodLogOptions{}).DoRaw(c.t.Context())
		if status := pod.Status.ContainerStatuses[0]; status.RestartCount > restarts {
			c.t.Fatalf("the server ended by itself: %s", c.kubectl(serverSpace, "logs", "--previous", pod.Name))
		} else if status.State.Running == nil {
			return fmt.Errorf("the server does not run: %v\n%s", &status.State, log)
		}
		return h.ReadLink(string(log))
	})

	forward := c.Command("kubectl", "-n", serverSpace, "port-forward", "--address=127.0.0.1", "service/server", ":http")
	said, _ := forward.StdoutPipe()
	if err := forward.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() {
		_ = forward.Process.Kill()
		_ = forward.Wait()
	})
	var address string
	if _, err := fmt.Fscanf(bufio.NewReader(said), "Forwarding from %s", &address); err != nil {
		c.t.Fatal(err)
	}
	// The server answers only to the host in its manifest.
	host := strings.TrimPrefix(h.URL, "http://")
	ingress := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: address})
		r.Out.Host = host
	}})
	c.t.Cleanup(ingress.Close)
	h.URL = ingress.URL
	return h
}

// It does not run beside the others, since it runs one cluster inside another.
func TestAClassOnKubernetes(t *testing.T) {
	c := hostCluster{t: t, image: testbed.Image(t)}
	c.Playground = testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--runtime", "docker", "--etcd-members", "1")
	c.install("seats.yaml")
	c.kubectl(seatSpace, "wait", "--timeout", testbed.Patience.String(), "--for=jsonpath={.status.used.pods}", "resourcequota/seats")
	c.kubectl(seatSpace, "wait", "--timeout", testbed.Patience.String(), "--for=create", "serviceaccount/default")
	c.install("server.yaml")
	checkOpenNetworksAreRefused(c)

	t.Log("Join")
	h := c.reach(0)
	class := h.NewClass(t, wire.ClassPlan{Name: "Cloud"})
	learner := h.Join(t, class.Code, "One")
	learner.AwaitPhase(t, wire.PhaseReady)
	run(t, learner, "kubectl create configmap early && playground checkpoint save good && kubectl create configmap late && echo kept-$((6*7)) | tee note", "kept-42")
	run(t, learner, fmt.Sprintf(
		`echo found:$(nc -z -w 1 %s 7480 && echo server; ls /var/run/secrets 2>&-; find / -path /proc -prune -o -type f -writable -print 2>&- | grep -vE '^/(data|tmp|run/playground)/'):$(ulimit -Hu):`,
		c.pods(serverSpace)[0].Status.PodIP), "found::1024:")
	seat := c.pods(seatSpace)[0]
	if tests := seat.Spec.InitContainers; len(tests) != 1 || !slices.Contains(tests[0].Command, "sealed") {
		t.Errorf("the seat's pod does not test its own network: %v", tests)
	}
	checkRights(c, seat)

	t.Log("The stream breaks, and then the server is killed. Each time the seat is joined.")
	relay := strings.TrimSpace(c.kubectl(seatSpace, "exec", seat.Name, "--", "pgrep", "-x", "socat"))
	c.kubectl(seatSpace, "exec", seat.Name, "--", "kill", relay)
	testbed.Eventually(t, func() error {
		_, err := c.Try("", "kubectl", "-n", seatSpace, "exec", seat.Name, "--", "bash", "-c", "pgrep -x socat | grep -vx "+relay)
		return err
	})
	learner.AwaitPhase(t, wire.PhaseReady)
	_, _ = c.Try("", "kubectl", "-n", serverSpace, "exec", "statefulset/server", "--", "bash", "-c", "kill -KILL $(pgrep -P 1)")
	h = c.reach(1)
	learner = h.As(learner.Token)
	learner.AwaitPhase(t, wire.PhaseReady)
	if now := c.pods(seatSpace); len(now) != 1 || now[0].UID != seat.UID {
		t.Fatalf("the seat's pod was not joined: %v", now)
	}

	t.Log("The server stops, and the seat sleeps and wakes")
	c.kubectl(serverSpace, "delete", "pods", "--all")
	c.awaitSeats(0, 1)
	h = c.reach(0)
	learner = h.As(learner.Token)
	var saved []wire.Checkpoint
	if learner.Get(t, "/api/checkpoints", &saved); len(saved) != 1 || saved[0].Name != "good" {
		t.Errorf("the sleeping seat's checkpoints are %+v", saved)
	}
	learner.Send(t, "/api/wake", nil, nil)
	learner.AwaitPhase(t, wire.PhaseReady)
	run(t, learner, "cat note; kubectl get configmap late -o name", `(?s)kept-42.*configmap/late`)

	t.Log("Restore and reset")
	const objects = "echo have:$(cat note):$(kubectl get configmap early late --ignore-not-found -o name || echo error):"
	learner.Send(t, "/api/checkpoints/restore", wire.Checkpoint{Name: "good"}, nil)
	run(t, learner, objects, "have:kept-42:configmap/early:")
	learner.Send(t, "/api/reset", wire.Topology{EtcdMembers: 1}, nil)
	run(t, learner, objects, "have:kept-42::")

	t.Log("A policy that allows traffic stops the seat")
	c.Apply(t, seatSpace, `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: hole}, spec: {podSelector: {}, egress: [{}]}}`)
	testbed.Eventually(t, func() error {
		var status wire.Status
		if learner.Get(t, "/api/status", &status); !strings.Contains(status.Problem, "playground-seats/hole allows traffic") {
			return fmt.Errorf("the seat is %s: %s", status.Phase, status.Problem)
		}
		return nil
	})
	c.awaitSeats(0, 1)

	h.Send(t, "/desk/api/order", wire.Order{Class: class.Plan.ID, Kind: wire.OrderRemove, Seats: []string{h.Desk(t, class.Plan.ID).Learners[0].Seat}}, nil)
	c.awaitSeats(0, 0)
}

func TestKubernetesFlagsAreChecked(t *testing.T) {
	t.Parallel()
	p := &testbed.Playground{Binary: testbed.Binary, Dir: filepath.Join(t.TempDir(), "data")}
	for args, want := range map[string]string{
		"--kube-namespace seats":                     "needs --kubeconfig",
		"--kube-namespace seats --kubeconfig absent": "no such file",
		"--kube-namespace seats --pods docker":       "always simulated",
		"--storage-class fast":                       "need --kube-namespace",
	} {
		cmd := p.Command(strings.Fields("serve --addr 127.0.0.1:0 " + args)...)
		// The tests may themselves run in a cluster.
		cmd.Env = append(cmd.Env, "KUBERNETES_SERVICE_HOST=")
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s", args, err, out)
		}
	}
}

// checkOpenNetworksAreRefused asks the doctor about a namespace with no policy, and then has it
// shown another's, as by a cluster that stores a policy and does not enforce it.
func checkOpenNetworksAreRefused(c hostCluster) {
	t, open := c.t, c.Namespace(c.t)
	doctor := func(kubeconfig, want string) {
		t.Helper()
		_, err := c.Try("", "doctor", "--mode", "class", "--kubeconfig", kubeconfig, "--kube-namespace", open, "--image", c.image)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	doctor(c.Kubeconfig(), "no NetworkPolicy denies all")

	api, _ := url.Parse(c.Config.Host)
	transport, err := rest.TransportFor(c.Config)
	if err != nil {
		t.Fatal(err)
	}
	pretender := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(api)
		r.Out.URL.Path = strings.Replace(r.Out.URL.Path, open+"/networkpolicies", seatSpace+"/networkpolicies", 1)
	}})
	defer pretender.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "c", Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}, Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: pretender.URL}},
	}, kubeconfig); err != nil {
		t.Fatal(err)
	}
	doctor(kubeconfig, "does not enforce NetworkPolicy")
}

// checkRights tries as the server what it must not be able to do.
func checkRights(c hostCluster, seat v1.Pod) {
	t, config := c.t, rest.AnonymousClientConfig(c.Config)
	config.BearerToken = strings.TrimSpace(c.kubectl(serverSpace, "create", "token", "server"))
	client := kubernetes.NewForConfigOrDie(config)
	const seats, policies = "/api/v1/namespaces/" + seatSpace, "/apis/networking.k8s.io/v1/namespaces/" + seatSpace + "/networkpolicies"
	for _, route := range []string{
		"POST " + policies, "PATCH " + policies + "/deny-all", "DELETE " + policies + "/deny-all",
		"PATCH " + seats, "DELETE " + seats + "/resourcequotas/seats", "GET " + seats + "/secrets", "POST " + seats + "/serviceaccounts/default/token",
		"PATCH " + seats + "/pods/" + seat.Name, "PATCH " + seats + "/pods/" + seat.Name + "/ephemeralcontainers", "POST " + seats + "/services",
		"POST /apis/rbac.authorization.k8s.io/v1/namespaces/" + seatSpace + "/rolebindings",
		"POST /api/v1/namespaces/" + serverSpace + "/pods/" + c.pods(serverSpace)[0].Name + "/exec",
		"POST /api/v1/namespaces/default/pods", "GET /api/v1/pods", "GET /api/v1/nodes", "POST /api/v1/persistentvolumes",
	} {
		method, path, _ := strings.Cut(route, " ")
		if err := client.RESTClient().Verb(method).AbsPath(path).Do(t.Context()).Error(); !apierrors.IsForbidden(err) {
			t.Errorf("%s: %v", route, err)
		}
	}

	// A copy of the seat's pod is admitted, so it is the host's files that are refused.
	twin := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "twin"}, Spec: seat.Spec}
	create := func() error {
		_, err := client.CoreV1().Pods(seatSpace).Create(t.Context(), twin, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	if err := create(); err != nil {
		t.Error(err)
	}
	twin.Spec.Volumes = append(twin.Spec.Volumes, v1.Volume{Name: "host", VolumeSource: v1.VolumeSource{HostPath: &v1.HostPathVolumeSource{Path: "/"}}})
	if err := create(); err == nil || !strings.Contains(err.Error(), `violates PodSecurity "restricted`) {
		t.Errorf("a pod with a hostPath: %v", err)
	}
}
