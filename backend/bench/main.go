// Command bench times the playground beside kwokctl, the fastest peer with a real
// control plane, and a Docker pod beside bare containers. It prints medians and
// ratios. Run it from the module's root, on Linux and on a quiet machine:
//
//	go run ./backend/bench
//
// The peer gets stock etcd and Kubernetes binaries, built from this module's own
// dependencies. Both contenders run in a private network namespace, because the
// peer listens on every address.
//
// With -page or -soak it measures the page in Chromium instead, with -faults how
// soon each fault acts, with -labs how soon a lab's step is marked, and with
// -class how soon learners get their clusters.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes"
)

const peerVersion = "v0.8.0"

// network sets the namespace up. A stock API server does not start without a
// default route, so it gets one that leads nowhere.
const network = `ip link set lo up && ip link add nowhere type veth && ip address add 192.0.2.1/24 dev nowhere &&
	ip link set nowhere up && ip route add default dev nowhere && exec "$@"`

func main() {
	runs := flag.Int("runs", 7, "runs of each contender")
	bin := flag.String("bin", "", "keep the built programs in this directory")
	inside := flag.Bool("inside", false, "set by bench itself, in the network namespace")
	page := flag.Bool("page", false, "time the page in Chromium instead")
	soak := flag.Duration("soak", 0, "watch the page's memory under churn for this long instead")
	faults := flag.Bool("faults", false, "time the start of each fault instead")
	labs := flag.Bool("labs", false, "time the marking of a lab's steps instead")
	class := flag.Int("class", 0, "time a class of this many that joins and works, and the waking of a seat, instead")
	flag.Parse()
	var err error
	switch {
	case *inside:
		err = compare(context.Background(), *bin, *runs)
	case *faults:
		err = withProgram(*bin, timeFaults)
	case *labs:
		err = withProgram(*bin, timeLabs)
	case *class > 0:
		err = withProgram(*bin, func(bin string) error { return timeClass(bin, *class) })
	case *page:
		err = withProgram(*bin, func(bin string) error { return withPage(bin, true, timePage) })
	case *soak > 0:
		err = withProgram(*bin, func(bin string) error { return withPage(bin, false, soakPage(*soak)) })
	default:
		err = withProgram(*bin, func(bin string) error { return prepare(bin, *runs) })
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(env []string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// withProgram builds the playground in bin, or in a temporary directory.
func withProgram(bin string, use func(bin string) error) (err error) {
	if bin == "" {
		if bin, err = os.MkdirTemp("", "playground-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(bin)
	}
	if _, err := run([]string{"GOBIN=" + bin}, "go", "install", "-ldflags=-w", "./cmd/playground"); err != nil {
		return err
	}
	return use(bin)
}

// prepare builds the peer and runs this command again in a network namespace.
func prepare(bin string, runs int) error {
	version, err := run(nil, "go", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return err
	}
	const cmd = "k8s.io/kubernetes/cmd/"
	for _, build := range [][]string{
		{"go", "install", "-ldflags=-X k8s.io/component-base/version.gitVersion=" + version,
			cmd + "kube-apiserver", cmd + "kube-scheduler", cmd + "kube-controller-manager", cmd + "kubectl"},
		{"go", "install", "go.etcd.io/etcd/server/v3"},
		{"go", "install", "sigs.k8s.io/kwok/cmd/kwokctl@" + peerVersion, "sigs.k8s.io/kwok/cmd/kwok@" + peerVersion},
	} {
		if _, err := run([]string{"GOBIN=" + bin}, build...); err != nil {
			return err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	again := exec.Command("unshare", "--map-root-user", "--net", "sh", "-c", network, "sh", self, "-inside", "-bin", bin, "-runs", fmt.Sprint(runs))
	again.Env = append(os.Environ(), "KWOK_KUBE_VERSION="+version, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	return again.Run()
}

func compare(ctx context.Context, bin string, runs int) error {
	results := &table{times: map[string]*[2][]time.Duration{}}
	for range runs {
		for side, launch := range []launcher{ours: launchPlayground("sim"), theirs: launchPeer} {
			start := time.Now()
			err := withCluster(bin, launch, func(client kubernetes.Interface) error {
				err := deploy(ctx, client, 3)
				results.add("Launch to 3 Ready replicas", side, time.Since(start))
				start = time.Now()
				err = errors.Join(err, deploy(ctx, client, 100))
				results.add("Then 100 replicas to Ready", side, time.Since(start))
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	if err := comparePods(ctx, bin, runs, results); err != nil {
		return err
	}
	return results.print(os.Stdout)
}
