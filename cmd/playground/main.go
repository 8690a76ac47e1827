// Command playground runs a real Kubernetes control plane and shows its work in
// the browser. By name or as a subcommand it is also etcd, kube-apiserver,
// kube-scheduler, kube-controller-manager, kubectl, etcdctl and etcdutl.
package main

import (
	"context"
	"os"

	"controlplane.example/playground/backend/cli"
	"controlplane.example/playground/backend/upstream"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args, upstream.Programs, os.Stdout, os.Stderr))
}
