package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"controlplane.example/playground/backend/datadir"
)

// launcher starts a cluster with three workers in an empty directory, and returns
// once dir/kubeconfig works. Stop may come with an error.
type launcher func(bin, dir string) (stop func(), err error)

func launchPlayground(runtime string, flags ...string) launcher {
	return func(bin, dir string) (func(), error) {
		cmd := exec.Command(filepath.Join(bin, "playground"), append([]string{"--data", dir, "--addr", "127.0.0.1:0", "--runtime", runtime, "--no-open"}, flags...)...)
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return func() {}, err
		}
		line, err := bufio.NewReader(stdout).ReadString('\n')
		if !strings.HasPrefix(line, "Ready: ") {
			err = errors.Join(err, errors.New("the playground did not start"))
		}
		return func() {
			_ = cmd.Process.Signal(os.Interrupt)
			_ = cmd.Wait()
		}, err
	}
}

func launchPeer(bin, dir string) (func(), error) {
	kwokctl := func(args ...string) error {
		env := []string{"HOME=" + dir, "KWOK_WORKDIR=" + filepath.Join(dir, "kwok"), "KUBECONFIG=" + filepath.Join(dir, "kubeconfig")}
		_, err := run(env, append([]string{filepath.Join(bin, "kwokctl")}, args...)...)
		return err
	}
	// go install names etcd after its module.
	create := []string{"create", "cluster", "--runtime=binary", "--etcd-binary=" + filepath.Join(bin, "server"), "--kwok-controller-binary=" + filepath.Join(bin, "kwok")}
	for _, name := range []string{"kube-apiserver", "kube-scheduler", "kube-controller-manager"} {
		create = append(create, fmt.Sprintf("--%s-binary=%s", name, filepath.Join(bin, name)))
	}
	err := kwokctl(create...)
	if err == nil {
		err = kwokctl("scale", "node", "--replicas=3")
	}
	return func() { _ = kwokctl("delete", "cluster") }, err
}

func withCluster(bin string, launch launcher, use func(kubernetes.Interface) error) error {
	dir, err := os.MkdirTemp("", "playground-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stop, err := launch(bin, dir)
	defer stop()
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "kubeconfig"))
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return use(client)
}

// withPlayground is withCluster for a simulated playground whose own API is used too.
func withPlayground(bin string, use func(datadir.Dir, datadir.Server, kubernetes.Interface) error, flags ...string) error {
	var dir datadir.Dir
	launch := func(bin, made string) (func(), error) {
		dir = datadir.Dir(made)
		return launchPlayground("sim", flags...)(bin, made)
	}
	return withCluster(bin, launch, func(client kubernetes.Interface) error {
		server, err := dir.Server()
		if err != nil {
			return err
		}
		return use(dir, server, client)
	})
}

func deployment(name, image string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: v1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "web", Image: image}}},
			},
		},
	}
}

func deploy(ctx context.Context, client kubernetes.Interface, replicas int32) error {
	name := fmt.Sprint("web-", replicas)
	wanted := deployment(name, "nginx:1.27", replicas)
	deployments, created := client.AppsV1().Deployments(metav1.NamespaceDefault), false
	var last error
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var found *appsv1.Deployment
		if created {
			found, last = deployments.Get(ctx, name, metav1.GetOptions{})
		} else {
			found, last = deployments.Create(ctx, wanted, metav1.CreateOptions{})
		}
		created = created || last == nil
		return last == nil && found.Status.ReadyReplicas == replicas, nil
	})
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}
