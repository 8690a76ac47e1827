package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

// cutData takes --data DIR out of args. No upstream program has such a flag, but a
// command after "--" may.
func cutData(args []string) (data string, rest []string) {
	for i, arg := range args {
		if data, ok := strings.CutPrefix(arg, "--data="); ok {
			return data, slices.Concat(args[:i], args[i+1:])
		}
		if arg == "--data" && i+1 < len(args) {
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
		if arg == "--" {
			break
		}
	}
	return "", args
}

func describeProgram(name string) string {
	switch name {
	case "kubectl", "etcdctl":
		return "Run " + name + ", aimed at this playground"
	}
	return "Run " + name
}

// runProgram runs args[0]. A client is aimed at the sandbox, whatever the user's
// environment says.
func runProgram(ctx context.Context, main func([]string) int, data string, args []string) (int, error) {
	name, rest := args[0], args[1:]
	dir, err := datadir.Resolve(data)
	if err != nil {
		return 0, err
	}
	switch name {
	case "kubectl":
		err = aimKubectl(dir, rest)
	case "etcdctl":
		err = aimEtcdctl(ctx, dir, rest)
	}
	if err != nil {
		return 0, err
	}
	os.Args = args
	return main(rest), nil
}

// needsNoCluster reports whether a client's arguments only ask about the client.
func needsNoCluster(args []string, version ...string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return len(args) == 0 || slices.Contains([]string{"help", "options", "completion"}, args[0]) ||
		slices.Contains(args, "--help") || slices.Contains(args, "-h") ||
		len(args) >= len(version) && slices.Equal(args[:len(version)], version)
}

func aimKubectl(dir datadir.Dir, args []string) error {
	// Without its kubeconfig, kubectl would try localhost:8080 or a pod's own cluster.
	if !needsNoCluster(args, "version", "--client") && !needsNoCluster(args, "version", "--client=true") {
		if _, err := dir.Server(); err != nil {
			return err
		}
		if _, err := os.Stat(dir.Kubeconfig()); err != nil {
			return fmt.Errorf("the playground has no kubeconfig yet; see \"playground status\": %w", err)
		}
	}
	home := filepath.Join(dir.Sandbox(), "home", ".kube")
	return errors.Join(
		os.Setenv("KUBECONFIG", dir.Kubeconfig()),
		os.Setenv("KUBECACHEDIR", filepath.Join(home, "cache")),
		os.Setenv("KUBERC", "off"),
		os.Unsetenv("KUBERNETES_MASTER"),
		os.Unsetenv("KUBERNETES_SERVICE_HOST"),
	)
}

func aimEtcdctl(ctx context.Context, dir datadir.Dir, args []string) error {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ETCDCTL_") {
			_ = os.Unsetenv(name)
		}
	}
	if needsNoCluster(args, "version") {
		return nil
	}
	var access wire.Access
	if err := get(ctx, dir, "/api/access", &access); err != nil {
		return err
	}
	for _, flag := range controlplane.EtcdctlFlags {
		name := controlplane.EtcdctlVariable(flag)
		if err := os.Setenv(name, access.Etcdctl[name]); err != nil {
			return err
		}
	}
	return nil
}
