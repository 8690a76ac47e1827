package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const welcomePage = `<!DOCTYPE html>
<html>
<head><title>Welcome to nginx!</title></head>
<body>
<h1>Welcome to nginx!</h1>
<p>This page comes from the playground's simulation of nginx.</p>
</body>
</html>
`

// nginx answers and logs as the image does with its default configuration.
func nginx(p process) func(context.Context) int {
	errorLog := func(level, text string) {
		p.logf("%s [%s] 1#1: %s", time.Now().UTC().Format("2006/01/02 15:04:05"), level, text)
	}
	p.logf("[playground] This container is a simulation of %s: it serves the default page on port 80, and reads no configuration.", p.Image)
	listener, err := p.listen(80)
	if err != nil {
		errorLog("emerg", "bind() to 0.0.0.0:80 failed (98: Address already in use)")
		return func(context.Context) int { return 1 }
	}
	errorLog("notice", "start worker processes")

	return func(ctx context.Context) int {
		var conns sync.WaitGroup
		server := &http.Server{
			Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { servePage(p, w, r) }),
			ReadHeaderTimeout: time.Minute,
			ConnState: func(_ net.Conn, state http.ConnState) {
				switch state {
				case http.StateNew:
					conns.Add(1)
				case http.StateClosed:
					conns.Done()
				}
			},
		}
		context.AfterFunc(ctx, func() { _ = server.Close() })
		_ = server.Serve(listener)
		conns.Wait()
		errorLog("notice", "signal 3 (SIGQUIT) received, shutting down")
		return 0
	}
}

func servePage(p process, w http.ResponseWriter, r *http.Request) {
	code, body := http.StatusOK, welcomePage
	switch {
	case r.URL.Path != "/" && r.URL.Path != "/index.html":
		code = http.StatusNotFound
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		code = http.StatusMethodNotAllowed
	}
	if code != http.StatusOK {
		body = fmt.Sprintf("<html>\n<head><title>%[1]d %[2]s</title></head>\n<body><h1>%[1]d %[2]s</h1></body>\n</html>\n", code, http.StatusText(code))
	}
	if r.Method == http.MethodHead {
		body = ""
	}
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	p.logf(`%s - - [%s] %q %d %d %q %q "-"`, client, time.Now().UTC().Format("02/Jan/2006:15:04:05 -0700"),
		r.Method+" "+r.RequestURI+" "+r.Proto, code, len(body), cmp.Or(r.Referer(), "-"), cmp.Or(r.UserAgent(), "-"))
	w.Header().Set("Server", "nginx")
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(code)
	_, _ = io.WriteString(w, body)
}
