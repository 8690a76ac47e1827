package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/runtime/docker"
)

const podImage = "nginx"

// comparePods times single pods on both runtimes, and bare containers beside them.
// The engine must have the image already.
func comparePods(ctx context.Context, bin string, runs int, results *table) error {
	for _, runtime := range []string{"sim", "docker"} {
		host := ""
		if runtime == "docker" {
			var err error
			if host, err = docker.Find(ctx); err != nil {
				fmt.Fprintln(os.Stderr, "The Docker runtime is not measured:", err)
				return nil
			}
		}
		figure := "Pod from bound to Ready, " + runtime
		err := withCluster(bin, launchPlayground(runtime), func(client kubernetes.Interface) error {
			// The first pod waits for the runtime's own images.
			for i := -1; i < 3*runs; i++ {
				took, err := boundToReady(ctx, client)
				if err != nil {
					return err
				}
				if i < 0 {
					continue
				}
				if results.add(figure, ours, took); host != "" {
					if took, err = twoContainers(host); err != nil {
						return err
					}
					results.add(figure, theirs, took)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// boundToReady is the time between the two, as a watcher sees them.
func boundToReady(ctx context.Context, client kubernetes.Interface) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	pods, name := client.CoreV1().Pods(metav1.NamespaceDefault), fmt.Sprint("pod-", time.Now().UnixNano())
	changes, err := pods.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	if _, err := pods.Create(ctx, &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "web", Image: podImage, ImagePullPolicy: v1.PullIfNotPresent}}},
	}, metav1.CreateOptions{}); err != nil {
		return 0, err
	}
	var bound time.Time
	for change := range changes.ResultChan() {
		pod, ok := change.Object.(*v1.Pod)
		if ok && bound.IsZero() && pod.Spec.NodeName != "" {
			bound = time.Now()
		}
		if ok && podutil.IsPodReady(pod) {
			return time.Since(bound), nil
		}
	}
	return 0, errors.New("a pod did not become Ready")
}

// twoContainers is the least that any pod costs: a sandbox and one container.
func twoContainers(host string) (time.Duration, error) {
	env, start := []string{"DOCKER_HOST=" + host}, time.Now()
	for range 2 {
		id, err := run(env, "docker", "run", "--detach", "--pull=never", podImage)
		if err != nil {
			return 0, err
		}
		defer func() { _, _ = run(env, "docker", "rm", "--force", "--volumes", id) }()
	}
	return time.Since(start), nil
}
