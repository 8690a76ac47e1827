package sim

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime"
)

func demoApp(args string) runtime.ContainerSpec {
	return runtime.ContainerSpec{Image: demo.Image, Args: strings.Fields(args), TerminationMessagePath: "/dev/termination-log"}
}

func TestDemoServeAndLoad(t *testing.T) {
	noLeaks(t)
	p := newPod(t)
	client, server := p.start(script("sleep infinity")), p.start(demoApp("serve --version v2 --ready-after 1h"))
	server.log.await(t, "serving v2 on port 8080")
	client.prints("curl web:8080 web:8080/work web:8080/healthz web:8080/readyz", "Hello from web-0 (v2)\nHello from web-0 (v2)\nok\nfailing\n")
	client.prints("curl web:8080/healthz/fail web:8080/healthz", "/healthz of web-0 is set to fail\nfailing\n")
	server.log.await(t, "GET /work from 10.244.1.7")

	load := p.start(demoApp("load --rate 100 --timeout 1h web:8080/loaded"))
	server.log.await(t, "GET /loaded")
	exit := load.stop()
	served, counted := strings.Count(server.log.String(), "GET /loaded"), 0
	for line := range strings.Lines(load.log.String()) {
		var ok int
		_, _ = fmt.Sscanf(line, "%d ok,", &ok)
		counted += ok
	}
	if exit.Code != 0 || counted != served {
		t.Errorf("load ended with %+v and %q, after %d requests", exit, load.log, served)
	}
	if exit := server.stop(); exit.Code != 0 || !strings.HasSuffix(server.log.String(), "got SIGTERM, shutting down\n") {
		t.Errorf("serve ended with %+v and %q", exit, server.log)
	}
}

func TestDemoExits(t *testing.T) {
	for args, want := range map[string]struct {
		exit runtime.Exit
		log  string
	}{
		"crash --code 3 --after 1ms --message oops": {runtime.Exit{Code: 3, Message: "oops"}, "running for 1ms\noops\nexiting with code 3\n"},
		"hog --memory 1Gi --step 40Mi --every 1ms":  {runtime.Exit{Code: 137, OOMKilled: true}, "holding 40Mi\nholding 80Mi\n"},
		"serve --port http":                         {runtime.Exit{Code: 1}, "demo serve: \"http\" is not a port\n"},
		"load --rate 0 web":                         {runtime.Exit{Code: 1}, "demo load: the rate must be between 0.001 and 1000\n"},
		"webhook":                                   {runtime.Exit{Code: 1}, "demo webhook: open /tls/tls.crt: no such file or directory\n"},
		"crash now":                                 {runtime.Exit{Code: 2}, "demo crash: unexpected argument \"now\"\n"},
	} {
		spec := demoApp(args)
		spec.Resources.MemoryLimit = 100 << 20
		c := newPod(t).start(spec)
		exit := c.exit()
		if exit.At = (time.Time{}); exit != want.exit || c.log.String() != want.log {
			t.Errorf("%s: got %+v and %q, want %+v", args, exit, c.log, want)
		}
	}
}

func keyPair(t *testing.T, host string) map[string]runtime.File {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return map[string]runtime.File{
		"tls.crt": {Mode: 0o644, Data: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})},
		"tls.key": {Mode: 0o644, Data: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})},
	}
}

func TestDemoWebhook(t *testing.T) {
	noLeaks(t)
	p := newPod(t, runtime.Volume{Name: "tls", Projected: true})
	must(t, p.WriteVolume(t.Context(), "tls", keyPair(t, "web")))
	hook, shell := demoApp("webhook --mode deny --message no"), script("sleep infinity")
	hook.Mounts = []runtime.Mount{{Volume: "tls", Path: "/tls"}}
	shell.Mounts = hook.Mounts
	p.start(hook).log.await(t, "webhook listening on port 8443 in mode deny")
	client := p.start(shell)

	const (
		post = `curl --cacert /tls/tls.crt -d '{"request":{"uid":"7","operation":"CREATE","kind":{"kind":"Pod"},"object":{}}}' https://web:8443`
		// patch picks the patch out of an answer.
		patch  = ` | sed 's/.*"patch":"\([^"]*\)".*/\1/' | base64 -d; echo`
		review = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":`
	)
	client.prints(post, review+`{"allowed":false,"status":{"code":403,"message":"no"},"uid":"7"}}`+"\n")
	client.prints(post+"/allow", review+`{"allowed":true,"uid":"7"}}`+"\n")
	client.prints(post+"/label"+patch, `[{"op":"add","path":"/metadata/labels","value":{"injected":"true"}}]`+"\n")
	client.prints(post+"/sidecar"+patch, `[{"op":"add","path":"/spec/containers/-","value":{…"image":"playground/demo","name":"sidecar"}}]`+"\n")
	client.prints(post+"/hang -m 0.1", "curl: (28) …\n[exit 28]\n")
	client.prints("curl https://web:8443", "curl: (60) SSL certificate problem: …\n[exit 60]\n")
}

func TestDemoServeCrashesOnRequest(t *testing.T) {
	noLeaks(t)
	p := newPod(t)
	client, server := p.start(script("sleep infinity")), p.start(demoApp("serve"))
	server.log.await(t, "serving v1")
	client.prints("curl web:8080/crash", "web-0 is exiting\n")
	if exit := server.exit(); exit.Code != 1 {
		t.Errorf("it ended with %+v", exit)
	}
}
