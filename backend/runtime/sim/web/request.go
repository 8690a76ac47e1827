package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// response notes what the access log needs.
type response struct {
	http.ResponseWriter
	status, size int
}

func (r *response) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	r.size += len(p)
	return r.ResponseWriter.Write(p)
}

func (n *nginx) handle(site site, client http.ResponseWriter, r *http.Request) {
	w := &response{ResponseWriter: client, status: http.StatusOK}
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	host, _, _ := strings.Cut(r.Host, ":")
	uri := path.Clean("/" + r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/") && uri != "/" {
		uri += "/"
	}
	block, prefix := site.route(host, uri)
	variables := map[string]string{
		"hostname": n.Hostname, "host": host, "uri": uri, "request_uri": r.RequestURI, "remote_addr": peer,
		"server_addr": n.Net.IP.String(), "scheme": "http", "request_method": r.Method,
	}
	expand := func(text string) string { return os.Expand(text, func(name string) string { return variables[name] }) }
	w.Header().Set("Server", n.version)
	for d := block; d != nil; d = d.parent {
		for _, header := range d.all("add_header") {
			w.Header().Add(header.args[0], expand(header.args[1]))
		}
	}
	switch {
	case block.get("return") != nil:
		n.reply(w, block, expand)
	case block.get("proxy_pass") != nil:
		n.proxy(w, r, block, strings.TrimPrefix(uri, prefix))
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		n.errorPage(w, http.StatusMethodNotAllowed)
	case block.get("alias") != nil:
		n.static(w, r, block, block.get("alias")[0]+strings.TrimPrefix(uri, prefix))
	default:
		n.static(w, r, block, block.get("root", "/etc/nginx/html")[0]+uri)
	}
	n.record(block, fmt.Sprintf("%s - - [%s] %q %d %d %q %q \"-\"\n", peer, time.Now().UTC().Format("02/Jan/2006:15:04:05 -0700"),
		r.Method+" "+r.RequestURI+" "+r.Proto, w.status, w.size, cmp.Or(r.Referer(), "-"), cmp.Or(r.UserAgent(), "-")))
}

func (n *nginx) static(w http.ResponseWriter, r *http.Request, block *directive, name string) {
	worker := n.FS
	if worker.User.UID == 0 {
		worker.User = vfs.User{UID: workerUID, GID: workerUID}
	}
	status, err := SendFile(w, r, worker, name, block.get("index", "index.html"))
	switch {
	case err == nil:
		return
	case !errors.Is(err, syscall.EISDIR):
		n.log("error", "open() %q failed (%d: %s)", name, err, proc.Describe(err))
	case status == http.StatusForbidden:
		n.log("error", "directory index of %q is forbidden", name)
	}
	n.errorPage(w, status)
}

// reply follows a return directive.
func (n *nginx) reply(w http.ResponseWriter, block *directive, expand func(string) string) {
	args := block.get("return")
	status, err := strconv.Atoi(args[0])
	if err != nil || status < 200 || status > 999 {
		status, args = http.StatusFound, []string{"", args[0]}
	}
	if len(args) > 1 && status/100 != 3 {
		w.Header().Set("Content-Type", block.get("default_type", "text/plain")[0])
		w.WriteHeader(status)
		_, _ = io.WriteString(w, expand(args[1]))
		return
	} else if len(args) > 1 {
		w.Header().Set("Location", expand(args[1]))
	}
	n.errorPage(w, status)
}

// proxy follows a proxy_pass directive, to the first server of an upstream.
func (n *nginx) proxy(w http.ResponseWriter, r *http.Request, block *directive, rest string) {
	failed := func(w http.ResponseWriter, _ *http.Request, err error) {
		n.log("error", "%v while connecting to upstream", err)
		n.errorPage(w, http.StatusBadGateway)
	}
	target, err := url.Parse(block.get("proxy_pass")[0])
	if err != nil || target.Scheme != "http" {
		failed(w, r, errors.New("the simulated nginx takes only an http:// address in proxy_pass"))
		return
	}
	for d := block; d != nil; d = d.parent {
		for _, upstream := range d.all("upstream") {
			if servers := upstream.all("server"); upstream.args[0] == target.Host && len(servers) > 0 && len(servers[0].args) > 0 {
				target.Host = servers[0].args[0]
			}
		}
	}
	w.Header().Del("Server")
	proxy := httputil.ReverseProxy{
		Transport:    &http.Transport{DialContext: n.Dial, DisableKeepAlives: true},
		ErrorHandler: failed,
		ErrorLog:     silence,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = target.Scheme, target.Host, ""
			if target.Path != "" {
				r.Out.URL.Path = target.Path + rest
			}
		},
	}
	proxy.ServeHTTP(w, r)
}

func (n *nginx) errorPage(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html")
	if w.WriteHeader(status); status >= 300 {
		_, _ = fmt.Fprintf(w, "<html>\r\n<head><title>%d %s</title></head>\r\n<body>\r\n<center><h1>%[1]d %[2]s</h1></center>\r\n"+
			"<hr><center>%s</center>\r\n</body>\r\n</html>\r\n", status, http.StatusText(status), n.version)
	}
}
