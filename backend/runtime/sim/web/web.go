// Package web holds the simulated web servers: nginx, with the part of its
// configuration that exercises use, and what a plainer server needs to serve files.
package web

import (
	"cmp"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// requestCost is the processor time that a request is taken to need.
const requestCost = time.Millisecond

// silence keeps what net/http would log out of the log of the host process.
var silence = log.New(io.Discard, "", 0)

// Serve answers requests until the listener closes.
func Serve(p *proc.Process, listener net.Listener, handler http.HandlerFunc) {
	server := &http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: silence}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Charge(requestCost)
		handler(w, r)
	})
	_ = server.Serve(listener)
}

// types stands in for package mime, which reads the host's files.
var types = map[string]string{
	".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".css": "text/css", ".xml": "text/xml",
	".js": "application/javascript", ".json": "application/json",
	".png": "image/png", ".jpg": "image/jpeg", ".gif": "image/gif", ".svg": "image/svg+xml",
}

// SendFile answers with a file, or with the first index of a directory. If it
// returns an error, it has sent nothing, and the caller answers with that status.
func SendFile(w http.ResponseWriter, r *http.Request, view vfs.View, name string, indexes []string) (status int, err error) {
	if view.IsDir(name) {
		if !strings.HasSuffix(r.URL.Path, "/") {
			w.Header().Set("Location", r.URL.EscapedPath()+"/")
			return http.StatusMovedPermanently, syscall.EISDIR
		}
		for _, index := range indexes {
			if _, err := view.Stat(path.Join(name, index)); err == nil {
				name = path.Join(name, index)
				break
			}
		}
	}
	file, err := view.Open(name, vfs.Reading, 0)
	if errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.EACCES) {
		return http.StatusForbidden, err
	} else if err != nil {
		return http.StatusNotFound, err
	}
	defer func() { _ = file.Close() }()
	info, _ := view.Stat(name)
	w.Header().Set("Content-Type", cmp.Or(types[path.Ext(name)], "application/octet-stream"))
	http.ServeContent(w, r, "", info.Modified, file)
	return http.StatusOK, nil
}

// CPUExample stands in for the image of the Kubernetes autoscaling walkthrough.
func CPUExample(p *proc.Process) int {
	listener, err := p.Listen("tcp", 80, false)
	if err != nil {
		p.Errorf("could not bind to address 0.0.0.0:80: %s\n", proc.Describe(err))
		return 1
	}
	p.Handle(syscall.SIGTERM, func() { _ = listener.Close() })
	p.Settle()
	Serve(p, listener, func(w http.ResponseWriter, _ *http.Request) {
		p.Burn(100 * time.Millisecond)
		_, _ = io.WriteString(w, "OK!")
	})
	return 0
}
