package kubeconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

func TestRefreshKeepsTheLearnersEntries(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	refresh := func(server, ca string) *api.Config {
		t.Helper()
		if err := Refresh(file, fmt.Appendf(nil, `{current-context: p, clusters: [{name: p, cluster: {server: %s, certificate-authority-data: %s}}],
			contexts: [{name: p, context: {cluster: p, user: admin}}], users: [{name: admin, user: {}}]}`, server, ca)); err != nil {
			t.Fatal(err)
		}
		return clientcmd.GetConfigFromFileOrDie(file)
	}
	if err := os.WriteFile(file, []byte("{mangled"), 0o600); err != nil {
		t.Fatal(err)
	}
	config := refresh("one", "AAAA")
	kept, _ := filepath.Glob(file + ".broken-*")
	if text, _ := os.ReadFile(strings.Join(kept, "")); string(text) != "{mangled" {
		t.Errorf("the mangled file is not kept in %q", kept)
	}
	config.Contexts["alice"], config.CurrentContext, config.Contexts["p"].Namespace = &api.Context{Cluster: "p"}, "alice", "demo"
	if err := clientcmd.WriteToFile(*config, file); err != nil {
		t.Fatal(err)
	}
	if moved := refresh("two", "AAAA"); moved.Clusters["p"].Server != "two" || moved.CurrentContext != "alice" || moved.Contexts["p"].Namespace != "demo" {
		t.Errorf("after a move: %+v", moved)
	}
	if reset := refresh("two", "BBBB"); reset.CurrentContext != "p" || reset.Contexts["p"].Namespace != "" || reset.Contexts["alice"] == nil {
		t.Errorf("after a reset: %+v", reset)
	}
}
