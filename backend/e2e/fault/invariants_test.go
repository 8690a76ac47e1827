package fault

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/shirou/gopsutil/v4/process"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"

	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// idleSandbox is what a sandbox holds with no workload and no fault.
type idleSandbox struct {
	supervisor int32
	goroutines map[string]int
}

func (r *randomRun) measureIdle() {
	children := childrenOf(r.T, int32(r.PID()))
	if len(children) != 1 {
		r.T.Fatalf("the server's children are %v, want only the supervisor", children)
	}
	// The clients that are made on first use must be there already.
	r.Status(r.T)
	r.AwaitText("node-1", "top nodes")
	r.idle = idleSandbox{children[0], r.diagnostics().Goroutines}
}

func (r *randomRun) diagnostics() (d wire.Diagnostics) {
	r.Get(r.T, "/api/diagnostics", &d)
	return d
}

func childrenOf(t *testing.T, pid int32) (pids []int32) {
	t.Helper()
	children, err := (&process.Process{Pid: pid}).Children()
	if err != nil {
		t.Fatal(err)
	}
	for _, child := range children {
		pids = append(pids, child.Pid)
	}
	return pids
}

func (r *randomRun) checkInvariants() {
	check := func(name string, holds func() error) {
		r.T.Run(name, func(t *testing.T) { testbed.Eventually(t, holds) })
	}
	check("every acknowledged write is present", r.writesArePresent)
	check("every Deployment has converged", r.deploymentsConverge)
	r.awaitSoundTraffic()
	check("the picture equals the API", r.pictureEqualsAPI)
	check("no process has leaked", r.noProcessLeaks)
	check("no container has leaked", r.noContainerLeaks)
	r.play("traffic stop")
	if r.noGoroutineLeaks() == nil {
		r.T.Error("the goroutines of running pods go unnoticed, so a leak would too")
	}
	leftInDocker := r.watchDocker()
	r.Do("delete deployments,pods --all --wait=false")
	if leftInDocker != nil {
		check("nothing is left in the Docker engine", leftInDocker)
	}
	check("no goroutine has leaked", r.noGoroutineLeaks)
}

func (r *randomRun) writesArePresent() error {
	list, err := r.Client.CoreV1().ConfigMaps(r.NS).List(r.T.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	missing := maps.Clone(r.acknowledged)
	for _, found := range list.Items {
		if found.UID == missing[found.Name] && found.Data["name"] == found.Name {
			delete(missing, found.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("lost: %v", missing)
	}
	return nil
}

// deploymentsConverge trusts no status alone: it counts the pods too.
func (r *randomRun) deploymentsConverge() error {
	deployments, err := r.Client.AppsV1().Deployments("").List(r.T.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(deployments.Items) != 2 {
		return fmt.Errorf("there are %d Deployments, want web and probed", len(deployments.Items))
	}
	for _, d := range deployments.Items {
		want, s := *d.Spec.Replicas, d.Status
		if s.ObservedGeneration != d.Generation || s.Replicas != want || s.UpdatedReplicas != want || s.AvailableReplicas != want {
			return fmt.Errorf("%s wants %d at generation %d, and has %+v", d.Name, want, d.Generation, s)
		}
		pods, err := r.Client.CoreV1().Pods(d.Namespace).List(r.T.Context(), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)})
		if err != nil {
			return err
		}
		// An evicted pod stays in the API.
		live := slices.DeleteFunc(pods.Items, func(p v1.Pod) bool { return podutil.IsPodTerminal(&p) && p.DeletionTimestamp == nil })
		if len(live) != int(want) || slices.ContainsFunc(live, func(p v1.Pod) bool { return !podutil.IsPodReady(&p) || p.DeletionTimestamp != nil }) {
			return fmt.Errorf("%s wants %d pods, and has:\n%s", d.Name, want, r.Do("get pods -o wide"))
		}
	}
	return nil
}

func (r *randomRun) pictureEqualsAPI() error {
	socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(r.URL, "http")+"/api/feed", http.Header{"Authorization": {"Bearer " + r.Token}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	defer socket.Close()
	var first wire.Feed
	if err := socket.ReadJSON(&first); err != nil || first.Snapshot == nil {
		return errors.Join(errors.New("the feed opens with no snapshot"), err)
	}
	describe := func(kind, namespace, name string, uid types.UID, revision any) string {
		return fmt.Sprintf("%s %s/%s %s at %v", kind, namespace, name, uid, revision)
	}
	drawn, stored := sets.New[string](), sets.New[string]()
	for _, o := range first.Snapshot.Objects {
		drawn.Insert(describe(o.Kind, o.Namespace, o.Name, types.UID(o.UID), o.Revision))
	}
	client := dynamic.NewForConfigOrDie(r.Config)
	for group, resources := range map[string]string{"": "nodes pods services", "apps": "deployments replicasets statefulsets daemonsets", "batch": "jobs", "discovery.k8s.io": "endpointslices"} {
		for resource := range strings.FieldsSeq(resources) {
			var list *unstructured.UnstructuredList
			if list, err = client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}).List(r.T.Context(), metav1.ListOptions{}); err != nil {
				return err
			}
			for _, o := range list.Items {
				stored.Insert(describe(o.GetKind(), o.GetNamespace(), o.GetName(), o.GetUID(), o.GetResourceVersion()))
			}
		}
	}
	if !drawn.Equal(stored) {
		return fmt.Errorf("only in the picture: %v\nonly in the API: %v", sets.List(drawn.Difference(stored)), sets.List(stored.Difference(drawn)))
	}
	return nil
}

// noProcessLeaks also shows that the supervisor has not crashed, which would orphan its children.
func (r *randomRun) noProcessLeaks() error {
	if now := childrenOf(r.T, int32(r.PID())); !slices.Equal(now, []int32{r.idle.supervisor}) {
		return fmt.Errorf("the server's children are %v, and the supervisor was %d", now, r.idle.supervisor)
	}
	components := sets.New[int32]()
	for _, c := range r.Status(r.T).Components {
		components.Insert(int32(c.PID))
	}
	if children := sets.New(childrenOf(r.T, r.idle.supervisor)...); !children.Equal(components) {
		return fmt.Errorf("the supervisor's children are %v, and the components %v", sets.List(children), sets.List(components))
	}
	return nil
}

func (r *randomRun) noContainerLeaks() error {
	pods, err := r.Client.CoreV1().Pods("").List(r.T.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	spare := r.diagnostics().Sandboxes
	for _, p := range pods.Items {
		if !podutil.IsPodTerminal(&p) && !kubetypes.IsMirrorPod(&p) {
			spare[p.Spec.NodeName]--
		}
	}
	if maps.DeleteFunc(spare, func(_ string, count int) bool { return count == 0 }); len(spare) > 0 {
		return fmt.Errorf("the engine's sandboxes less the API's pods are %v", spare)
	}
	return nil
}

// watchDocker returns a check that asks the engine itself, or nil if containers are simulated.
func (r *randomRun) watchDocker() func() error {
	id, onDocker := strings.CutPrefix(r.Do("get pods --field-selector=status.phase=Running -o jsonpath={.items[0].status.containerStatuses[0].containerID}"), "docker://")
	if !onDocker {
		return nil
	}
	engine := dockertest.Client(r.T)
	found, err := engine.ContainerInspect(r.T.Context(), id)
	if err != nil {
		r.T.Fatal(err)
	}
	return func() error {
		if left := dockertest.Left(r.T, engine, found.Config.Labels[confine.InstanceLabel]); len(left) > 0 {
			return fmt.Errorf("with no pod left the engine has %v", left)
		}
		return nil
	}
}

func (r *randomRun) noGoroutineLeaks() error {
	var grown []string
	for function, count := range r.diagnostics().Goroutines {
		if count > r.idle.goroutines[function] {
			grown = append(grown, fmt.Sprintf("%s: %d, from %d", function, count, r.idle.goroutines[function]))
		}
	}
	if slices.Sort(grown); len(grown) > 0 {
		return fmt.Errorf("more goroutines than before the run:\n%s", strings.Join(grown, "\n"))
	}
	return nil
}
