package app

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

func serve(a *app, flags *flag.FlagSet) func() error {
	var (
		port       = flags.String("port", cmp.Or(a.Getenv("PORT"), "8080"), "port to listen on ($PORT)")
		version    = flags.String("version", cmp.Or(a.Getenv("VERSION"), "v1"), "version to answer with ($VERSION)")
		message    = flags.String("message", cmp.Or(a.Getenv("MESSAGE"), "Hello"), "message to answer with ($MESSAGE)")
		startAfter = flags.Duration("start-after", 0, "wait this long before listening")
		readyAfter = flags.Duration("ready-after", 0, "/readyz fails for this long after listening")
		liveAfter  = flags.Duration("healthy-after", 0, "/healthz fails for this long after listening")
		liveFor    = flags.Duration("healthy-for", 0, "/healthz fails from this long after listening (default never)")
		work       = flags.Duration("work", 20*time.Millisecond, "processor time that a request to /work takes")
		stopAfter  = flags.Duration("shutdown-delay", 0, "keep serving for this long after SIGTERM")
		ignoreTerm = flags.Bool("ignore-sigterm", false, "keep serving until killed")
		quiet      = flags.Bool("quiet", false, "log no requests")
	)
	return func() error {
		number, err := strconv.ParseUint(*port, 10, 16)
		if err != nil {
			return fmt.Errorf("%q is not a port", *port)
		}
		if *startAfter > 0 {
			a.logf("starting up, which takes %s", *startAfter)
			if !a.pause(*startAfter) {
				return nil
			}
		}
		listener, err := a.Listen(int(number))
		if err != nil {
			return err
		}
		greet := func(w http.ResponseWriter, r *http.Request) {
			if !*quiet {
				client, _, _ := net.SplitHostPort(r.RemoteAddr)
				a.logf("%s %s from %s", r.Method, r.RequestURI, client)
			}
			_, _ = fmt.Fprintf(w, "%s from %s (%s)\n", *message, a.Hostname(), *version)
		}
		mux := http.NewServeMux()
		mux.HandleFunc("/", greet)
		mux.HandleFunc("/work", func(w http.ResponseWriter, r *http.Request) {
			a.Burn(*work)
			greet(w, r)
		})
		crashed, crash := context.WithCancelCause(context.Background())
		defer crash(nil)
		mux.HandleFunc("/crash", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintln(w, a.Hostname(), "is exiting")
			crash(errors.New("crashing, as a request to /crash has asked"))
		})
		a.handleCheck(mux, "/healthz", *liveAfter, *liveFor)
		a.handleCheck(mux, "/readyz", *readyAfter, 0)
		a.logf("serving %s on port %d", *version, number)

		err = a.serveUntil(listener, mux, func() {
			select {
			case <-crashed.Done():
				return
			case <-a.Terminated():
			case <-a.ctx.Done():
			}
			switch {
			case *ignoreTerm:
				a.logf("got SIGTERM, and ignoring it")
				<-a.ctx.Done()
			case *stopAfter > 0:
				a.logf("got SIGTERM, serving for another %s", *stopAfter)
				select {
				case <-time.After(*stopAfter):
				case <-a.ctx.Done():
				}
			default:
				a.logf("got SIGTERM, shutting down")
			}
		})
		return errors.Join(err, context.Cause(crashed))
	}
}

// handleCheck serves a health check that passes between two ages, until a request
// to path/fail or path/ok decides otherwise.
func (a *app) handleCheck(mux *http.ServeMux, path string, from, until time.Duration) {
	started := time.Now()
	var forced atomic.Pointer[bool]
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		age := time.Since(started)
		ok := age >= from && (until == 0 || age < until)
		if verdict := forced.Load(); verdict != nil {
			ok = *verdict
		}
		if !ok {
			http.Error(w, "failing", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	for word, verdict := range map[string]bool{"ok": true, "fail": false} {
		mux.HandleFunc(path+"/"+word, func(w http.ResponseWriter, _ *http.Request) {
			forced.Store(&verdict)
			a.logf("%s is set to %s", path, word)
			_, _ = fmt.Fprintf(w, "%s of %s is set to %s\n", path, a.Hostname(), word)
		})
	}
}

// serveUntil serves until wait returns, then gives requests a moment to finish.
func (a *app) serveUntil(listener net.Listener, handler http.Handler, wait func()) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(a.Output(), "", 0)}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	wait()
	ctx, cancel := context.WithTimeout(a.ctx, 2*time.Second)
	defer cancel()
	_ = server.Shutdown(ctx)
	_ = server.Close()
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
