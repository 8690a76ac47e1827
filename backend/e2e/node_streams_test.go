package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"controlplane.example/playground/backend/testbed"
)

// over prepares kubectl to use WebSocket, or else SPDY.
func kubectlOver(b testbed.Bench, webSocket bool, args ...string) *exec.Cmd {
	cmd := b.Command(append([]string{"kubectl", "-n", b.NS}, args...)...)
	cmd.Env = append(cmd.Env, fmt.Sprint("KUBECTL_REMOTE_COMMAND_WEBSOCKETS=", webSocket), fmt.Sprint("KUBECTL_PORT_FORWARD_WEBSOCKETS=", webSocket))
	return cmd
}

func TestExecAndPortForwardOverBothProtocols(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Create("web", `containers: [{name: c, image: nginx, imagePullPolicy: IfNotPresent, readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}}]`)
		b.AwaitPod("web", "Running Ready")
		b.Refuses("not found", "exec", "web", "--", "no-such-program")
		for _, webSocket := range []bool{true, false} {
			var stdout, stderr strings.Builder
			cmd := kubectlOver(b, webSocket, "exec", "-i", "web", "--", "sh", "-c", "cat; echo warning >&2; exit 7")
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("input"), &stdout, &stderr
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != 7 || stdout.String() != "input" || !strings.HasPrefix(stderr.String(), "warning\n") {
				b.T.Errorf("exec, WebSocket %v: %v, %q, %q", webSocket, err, &stdout, &stderr)
			}
			if page, err := forwardedPage(b, webSocket); !strings.Contains(page, "Welcome to nginx") {
				b.T.Errorf("port-forward, WebSocket %v: %v, %q", webSocket, err, page)
			}
		}
	})
}

func forwardedPage(b testbed.Bench, webSocket bool) (string, error) {
	cmd := kubectlOver(b, webSocket, "port-forward", "--address=127.0.0.1", "web", ":80")
	announcement, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	var address string
	if _, err := fmt.Fscanf(bufio.NewReader(announcement), "Forwarding from %s", &address); err != nil {
		return "", err
	}
	response, err := http.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func TestRunPrintsAllOutputOnceHoweverQuickTheContainer(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		for i, script := range []string{"echo one; echo two", "echo one; sleep 0.02; echo two", "echo one; read word; echo $word"} {
			out, err := b.Try("two\n", "kubectl", "-n", b.NS, "run", fmt.Sprint("tmp", i), "--rm", "-i", "--quiet", "--restart=Never",
				"--image=busybox", "--image-pull-policy=IfNotPresent", "--", "sh", "-c", script)
			if err != nil || out != "one\ntwo\n" {
				b.T.Errorf("%s: got %q, %v", script, out, err)
			}
		}
	})
}

func TestRunGivesATerminalItsShellAndPrompt(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		cmd := kubectlOver(b, true, "run", "tmp", "--rm", "-it", "--restart=Never", "--image=busybox", "--image-pull-policy=IfNotPresent")
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
		if err != nil {
			b.T.Fatal(err)
		}
		defer func() { _ = terminal.Close() }()
		defer time.AfterFunc(testbed.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		screen, shown := bufio.NewReader(terminal), ""
		for _, turn := range []struct{ after, keys string }{{"/ # ", "echo $((6*7))x\r"}, {"42x", "exit\r"}, {"deleted", ""}} {
			for !strings.HasSuffix(shown, turn.after) {
				next, err := screen.ReadByte()
				if err != nil {
					b.T.Fatalf("no %q in %q: %v", turn.after, shown, err)
				}
				shown += string(next)
			}
			_, _ = terminal.WriteString(turn.keys)
		}
		if err := cmd.Wait(); err != nil {
			b.T.Errorf("%v after %q", err, shown)
		}
	})
}

func TestAttachCopyAndDebug(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Create("app", `restartPolicy: Never, containers: [`+testbed.ShellContainer("c", "read word; echo got $word", "stdin: true, stdinOnce: true")+`]`)
		b.AwaitPod("app", "Running Ready")

		there, back := filepath.Join(b.T.TempDir(), "there"), filepath.Join(b.T.TempDir(), "back")
		content := strings.Repeat("\x00\xff\r\n", 1<<16)
		if err := os.WriteFile(there, []byte(content), 0o600); err != nil {
			b.T.Fatal(err)
		}
		b.Kubectl("cp", there, "app:/tmp/file")
		b.Kubectl("cp", "app:/tmp/file", back)
		if got, err := os.ReadFile(back); string(got) != content {
			b.T.Errorf("%d of %d bytes came back: %v", len(got), len(content), err)
		}

		out, err := b.Try("ps\nexit\n", "kubectl", "-n", b.NS, "debug", "app", "-i", "--quiet", "--target=c", "--image=busybox", "--image-pull-policy=IfNotPresent")
		if err != nil || !strings.Contains(out, "read word") {
			b.T.Errorf("the debugger does not see its target: %q, %v", out, err)
		}

		if out, err := b.Try("it\n", "kubectl", "-n", b.NS, "attach", "app", "-i", "-c", "c"); err != nil || out != "got it\n" {
			b.T.Errorf("attach: %q, %v", out, err)
		}
		b.AwaitPod("app", "Succeeded Completed")
	})
}
