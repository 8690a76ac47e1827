package sim

import (
	"fmt"
	"strings"
	"testing"

	"controlplane.example/playground/backend/runtime"
)

func TestPull(t *testing.T) {
	node := New(t.TempDir()).Node("node-1")
	for complaint, names := range map[string]string{
		"": `nginx nginx:1.7.9 nginx:1.14.2 nginx:1.16.1 nginx:1.19.8 nginx:1.25-alpine nginx:stable nginx:alpine library/nginx:1
			busybox:1.28 busybox:1.36.1 busybox:stable alpine:3.12.0 playground/demo redis:7 registry.example/team/nginx:1.91`,
		"not found":          "nginx:1.91 nginx:1.161 nginx:1.14.9 nginx:lastest library/nginx:1.91 busybox:9 alpine:4 playground/demo:v2",
		"invalid image name": "Nginx nginx: nginx::1",
	} {
		for name := range strings.FieldsSeq(names) {
			err := node.PullImage(t.Context(), name, nil)
			image, _ := node.Image(t.Context(), name)
			if pulls := complaint == ""; pulls != (err == nil) || pulls != (image != nil) || !strings.Contains(fmt.Sprint(err), complaint) {
				t.Errorf("%s: got %v and the error %v, want the error %q", name, image, err, complaint)
			}
		}
	}
}

func TestOtherImagesSayWhatTheyAre(t *testing.T) {
	p := newPod(t)
	inert := p.start(runtime.ContainerSpec{Image: "redis:7", Args: []string{"redis-server"}})
	inert.log.await(t, "It listens on no port, and stays up until it is stopped. To run the real image, start the playground with --runtime docker.")
	inert.log.await(t, "it does not run the program of image redis:7")
	inert.prints("netstat -tuln | grep -c LISTEN", "0\n[exit 1]\n")
	if exit := inert.stop(); exit.Code != 0 {
		t.Errorf("the inert container ended with %+v", exit)
	}

	shell := p.start(runtime.ContainerSpec{Image: "ubuntu", Command: []string{"/bin/bash", "-c", "echo hi"}})
	if want := "[playground] Image ubuntu is not simulated, …--runtime docker.\nhi\n"; shell.exit().Code != 0 || !fits(shell.log.String(), want) {
		t.Errorf("got %+v and %q, want %q", shell.exit(), shell.log, want)
	}
}

func TestNginxLogsRequestsAndStops(t *testing.T) {
	noLeaks(t)
	p := newPod(t, runtime.Volume{Name: "html"})
	html := []runtime.Mount{{Volume: "html", Path: "/usr/share/nginx/html"}}
	c := p.start(runtime.ContainerSpec{Image: "nginx", Mounts: html})
	c.log.await(t, "start worker processes")
	c.prints("wget -qO- web", "wget: server returned error: HTTP/1.1 403 Forbidden\n[exit 1]\n")
	c.log.await(t, `directory index of "/usr/share/nginx/html/" is forbidden`)

	writer := script("echo shared > /usr/share/nginx/html/index.html")
	writer.Mounts = html
	p.start(writer).exit()
	c.prints("wget -qO- web", "shared\n")
	c.log.await(t, `"GET / HTTP/1.1" 200 7 "-" "Wget"`)
	if exit := c.stop(); exit.Code != 0 {
		t.Errorf("nginx ended with %+v", exit)
	}
}

func TestNginxNeedsAWritableRoot(t *testing.T) {
	c := newPod(t).start(runtime.ContainerSpec{Image: "nginx", Security: runtime.Security{ReadOnlyRoot: true}})
	if want := "nginx: [emerg] mkdir() \"/var/cache/nginx/client_temp\" failed (30: Read-only file system)\n"; c.exit().Code != 1 || c.log.String() != want {
		t.Errorf("got %+v and %q, want code 1 and %q", c.exit(), c.log, want)
	}
}
