package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"controlplane.example/playground/backend/testbed"
)

// The module has no public address, so a folder serves as its proxy. It holds what
// the go command itself would make of the repository's last commit.
func TestGoInstallFromGitWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	git := testbed.Need(t, "git")
	run := func(dir string, env []string, command ...string) string {
		t.Helper()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	if _, err := os.Stat(filepath.Join(testbed.Root, ".git")); err != nil {
		testbed.Skip(t, "the source is not a git repository")
	}
	repository, proxy, bin := t.TempDir(), t.TempDir(), t.TempDir()
	run(repository, nil, git, "clone", "--quiet", testbed.Root, ".")
	// A version of its own, so that the module cache cannot answer for it.
	version := module.Version{Path: goMod(t).Module.Mod.Path, Version: fmt.Sprintf("v0.0.%d", time.Now().UnixNano())}
	var archive bytes.Buffer
	if err := zip.CreateFromVCS(&archive, version, repository, "HEAD", ""); err != nil {
		t.Fatal(err)
	}
	files := filepath.Join(proxy, version.Path, "@v")
	if err := os.MkdirAll(files, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"list":                    version.Version,
		version.Version + ".info": fmt.Sprintf(`{"Version": %q}`, version.Version),
		version.Version + ".mod":  run(repository, nil, git, "show", "HEAD:go.mod") + "\n",
		version.Version + ".zip":  archive.String(),
	} {
		if err := os.WriteFile(filepath.Join(files, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cache := run(bin, nil, "go", "env", "GOMODCACHE")
	t.Cleanup(func() {
		downloads, _ := filepath.Glob(filepath.Join(cache, "cache", "download", version.Path, "@v", version.Version+".*"))
		for _, path := range append(downloads, filepath.Join(cache, version.String())) {
			os.RemoveAll(path)
		}
	})
	run(bin, []string{"GOBIN=" + bin, "GOSUMDB=off", "GOPROXY=file://" + proxy + "," + run(bin, nil, "go", "env", "GOPROXY")},
		"go", "install", "-modcacherw", version.Path+"/cmd/playground@"+version.Version)

	p := testbed.StartOn(t, filepath.Join(bin, "playground"), filepath.Join(t.TempDir(), "data"))
	mustContain(t, p.Run(t, "--version"), version.Version)
	mustContain(t, p.Run(t, "kubectl", "version"), "Server Version: "+required(t, "k8s.io/kubernetes"))
	checkSurvivesKill(t, p)
}
