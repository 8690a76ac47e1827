package applet

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
	"controlplane.example/playground/backend/runtime/sim/web"
)

const (
	wgetFlags = "O|output-document: q|quiet S|server-response T|timeout: t|tries: U|user-agent: P: spider header: post-data: no-check-certificate"
	// connectTimeout is how long Linux tries to connect.
	connectTimeout = 127 * time.Second
	noInternet     = "[playground] Pods here reach the cluster alone, not the internet."
)

// client trusts only the given roots, never the host's, and makes a connection for
// each request.
func (c *call) client(roots []byte, insecure bool, limit time.Duration) *http.Client {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(roots)
	return &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(limit, connectTimeout))
			defer cancel()
			conn, err := c.Dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			asked := make(chan struct{})
			return askFirst{conn, asked, sync.OnceFunc(func() { close(asked) })}, nil
		},
		TLSClientConfig:    &tls.Config{RootCAs: pool, InsecureSkipVerify: insecure},
		DisableKeepAlives:  true,
		DisableCompression: true,
	}}
}

// askFirst reads nothing until it has written, because net/http rejects an answer
// that comes before its request, as one from nc -l does.
type askFirst struct {
	net.Conn
	asked <-chan struct{}
	ask   func()
}

func (c askFirst) Read(p []byte) (int, error) {
	<-c.asked
	return c.Conn.Read(p)
}

func (c askFirst) Write(p []byte) (int, error) {
	defer c.ask()
	return c.Conn.Write(p)
}

func (c askFirst) Close() error {
	defer c.ask()
	return c.Conn.Close()
}

// request returns nil for a malformed URL.
func (c *call) request(method, address, body, agent string, headers []string) *http.Request {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	request, err := http.NewRequestWithContext(c.Context(), method, address, strings.NewReader(body))
	if err != nil || request.URL.Hostname() == "" {
		return nil
	}
	if request.URL.Scheme == "https" {
		c.Charge(10 * time.Millisecond)
	}
	request.Header.Set("User-Agent", agent)
	if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		if value = strings.TrimSpace(value); strings.EqualFold(name, "Host") {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	return request
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"https": "443"}[u.Scheme], "80")
}

func headerText(response *http.Response) string {
	var text strings.Builder
	text.WriteString(response.Proto + " " + response.Status + "\r\n")
	_ = response.Header.Write(&text)
	return text.String() + "\r\n"
}

func timedOut(err error) bool {
	var failure net.Error
	return errors.As(err, &failure) && failure.Timeout()
}

// explainOutside adds a note if a host that was not found looks like the internet's.
func (c *call) explainOutside(host string) {
	for _, suffix := range []string{".com", ".org", ".net", ".io", ".dev"} {
		if strings.HasSuffix(host, suffix) {
			c.Errorf("%s\n", noInternet)
		}
	}
}

func wget(c *call) {
	c.need(1, "[-qS] [--spider] [-O FILE] [--header STR] [--post-data STR] [-P DIR] [-U AGENT] [-T SEC] URL...")
	for _, address := range c.args {
		c.download(address)
	}
}

func (c *call) download(address string) {
	say := func(format string, args ...any) {
		if !c.has("q") {
			c.Errorf(format, args...)
		}
	}
	method := http.MethodGet
	if c.has("post-data") {
		method = http.MethodPost
	}
	request := c.request(method, address, c.value("post-data", ""), c.value("U", "Wget"), c.flags["header"])
	if request == nil {
		c.fatal("bad address '%s'", address)
	}
	target := request.URL
	addr, err := c.Resolver().Lookup(c.Context(), target.Hostname())
	if err != nil {
		c.complain("bad address '%s'", target.Host)
		c.explainOutside(target.Hostname())
		return
	}
	say("Connecting to %s (%s:%s)\n", target.Host, addr, portOf(target))
	// Busybox checks no certificate.
	limit := c.duration(c.value("T", "0"))
	client := c.client(nil, true, limit)
	client.Transport.(*http.Transport).ResponseHeaderTimeout = limit
	response, err := client.Do(request)
	switch {
	case timedOut(err):
		c.fatal("download timed out")
	case errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.EHOSTUNREACH):
		c.must(err, "can't connect to remote host (%s)", addr)
	}
	c.must(errors.Unwrap(err), "error getting response")
	defer func() { _ = response.Body.Close() }()
	if c.has("S") {
		c.Errorf("  %s\n", strings.ReplaceAll(strings.TrimSpace(headerText(response)), "\r\n", "\n  "))
	}
	if response.StatusCode >= http.StatusBadRequest {
		c.fatal("server returned error: %s %s", response.Proto, response.Status)
	} else if c.has("spider") {
		say("remote file exists\n")
		return
	}
	_, base := path.Split(target.Path)
	name := c.value("O", path.Join(c.value("P", ""), cmp.Or(base, "index.html")))
	if _, err := c.FS.Stat(name); err == nil && !c.has("O") {
		c.must(syscall.EEXIST, "can't open '%s'", name)
	}
	begin, end := "saving to '"+name+"'", "'"+name+"' saved"
	if name == "-" {
		begin, end = "writing to stdout", "written to stdout"
	}
	c.with(name, vfs.Replacing, func(out proc.Stream) {
		say("%s\n", begin)
		size := c.copy(out, response.Body)
		say("%-20s 100%% |%s| %5d  0:00:00 ETA\n%s\n", path.Base(name), strings.Repeat("*", 32), size, end)
	})
}

func httpd(c *call) {
	address := c.value("p", "80")
	port, home := c.number(address[strings.LastIndexByte(address, ':')+1:]), c.FS.Abs(c.value("h", "."))
	c.must(c.FS.Access(home+"/", vfs.Execute), "can't change directory to '%s'", home)
	listening := make(chan error, 1)
	serve := func(p *proc.Process) int {
		listener, err := p.Listen(runtime.TCP, port, strings.HasPrefix(address, "127."))
		if listening <- err; err != nil {
			return 1
		}
		p.Settle()
		web.Serve(p, listener, func(w http.ResponseWriter, r *http.Request) {
			status, err := web.SendFile(w, r, p.FS, path.Join(home, path.Clean("/"+r.URL.Path)), []string{"index.html"})
			if errors.Is(err, syscall.EISDIR) && status == http.StatusForbidden {
				status = http.StatusNotFound
			}
			if err != nil {
				w.WriteHeader(status)
				_, _ = fmt.Fprintf(w, "<HTML><HEAD><TITLE>%s</TITLE></HEAD>\n<BODY><H1>%[1]s</H1></BODY></HTML>\n", strconv.Itoa(status)+" "+http.StatusText(status))
			}
			if c.has("v") {
				p.Errorf("%s: response:%d\n", r.RemoteAddr, status)
			}
		})
		return 0
	}
	if c.has("f") {
		serve(c.Process)
	} else {
		_, err := c.Fork(proc.Attr{FS: c.FS}, proc.Command{Program: serve, Args: c.Args()})
		c.must(err, "fork")
	}
	select {
	case err := <-listening:
		c.must(err, "bind")
	case <-c.Context().Done():
	}
}
