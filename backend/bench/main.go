// Command bench times the playground beside kwokctl, the fastest peer with a real
// control plane, and prints medians and ratios. Run it from the module's root, on
// Linux and on a quiet machine:
//
//	go run ./backend/bench
//
// The peer gets stock etcd and Kubernetes binaries, built from this module's own
// dependencies. Both contenders run in a private network namespace, because the
// peer listens on every address.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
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
	flag.Parse()
	var err error
	if *inside {
		err = compare(context.Background(), *bin, *runs)
	} else {
		err = prepare(*bin, *runs)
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

// prepare builds the programs and runs this command again in a network namespace.
func prepare(bin string, runs int) (err error) {
	if bin == "" {
		if bin, err = os.MkdirTemp("", "playground-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(bin)
	}
	kubernetes, err := run(nil, "go", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return err
	}
	const cmd = "k8s.io/kubernetes/cmd/"
	for _, build := range [][]string{
		{"go", "install", "./cmd/playground"},
		{"go", "install", "-ldflags=-X k8s.io/component-base/version.gitVersion=" + kubernetes,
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
	again.Env = append(os.Environ(), "KWOK_KUBE_VERSION="+kubernetes, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	return again.Run()
}

func compare(ctx context.Context, bin string, runs int) error {
	figures := []string{"Launch to 3 Ready replicas", "Then 100 replicas to Ready"}
	var times [2][2][]time.Duration
	for range runs {
		for who, launch := range []launcher{launchPlayground, launchPeer} {
			took, err := measure(ctx, bin, launch)
			if err != nil {
				return err
			}
			for figure := range figures {
				times[figure][who] = append(times[figure][who], took[figure])
			}
		}
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "Median (range) of %d runs\tplayground\tkwokctl %s\tratio\n", runs, peerVersion)
	for figure, name := range figures {
		fmt.Fprint(w, name)
		var medians [2]float64
		for who, all := range times[figure] {
			slices.Sort(all)
			medians[who] = all[runs/2].Seconds()
			fmt.Fprintf(w, "\t%.2f s (%.2f-%.2f)", medians[who], all[0].Seconds(), all[runs-1].Seconds())
		}
		fmt.Fprintf(w, "\t%.2f\n", medians[0]/medians[1])
	}
	return w.Flush()
}
