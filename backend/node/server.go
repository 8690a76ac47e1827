package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/util/flushwriter"
	"k8s.io/klog/v2"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
)

// serve answers the API server's calls to the kubelet until ctx ends.
func (a *Agent) serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	mux.HandleFunc("GET /pods", a.servePods)
	mux.HandleFunc("GET /pods/{$}", a.servePods)
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", a.serveLogs)
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", a.serveExec)
	mux.HandleFunc("/attach/{namespace}/{pod}/{container}", a.serveAttach)
	mux.HandleFunc("/portForward/{namespace}/{pod}", a.servePortForward)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the playground's nodes do not serve this part of the kubelet API", http.StatusNotImplemented)
	})
	server := &http.Server{
		Handler:           mux,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: requestTimeout,
		ErrorLog:          klog.NewStandardLogger("INFO"),
	}
	defer func() { _ = server.Close() }()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(tls.NewListener(haltable{a.cfg.Listener, a}, a.cfg.TLS))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (a *Agent) servePods(w http.ResponseWriter, _ *http.Request) {
	list := v1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, Items: []v1.Pod{}}
	for _, m := range a.managed() {
		list.Items = append(list.Items, *m.worker.Pod())
	}
	slices.SortFunc(list.Items, func(p, q v1.Pod) int { return cmp.Compare(fullName(&p), fullName(&q)) })
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(list)
}

func (a *Agent) serveLogs(w http.ResponseWriter, r *http.Request) {
	var opts v1.PodLogOptions
	query := r.URL.Query()
	if err := corev1.Convert_url_Values_To_v1_PodLogOptions(&query, &opts, nil); err != nil {
		http.Error(w, "invalid log options: "+err.Error(), http.StatusBadRequest)
		return
	}
	log, err := a.findLog(r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"), opts.Previous)
	if err != nil {
		code := http.StatusBadRequest
		if errors.Is(err, errNoPod) {
			code = http.StatusNotFound
		}
		http.Error(w, err.Error(), code)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	if err := log.Copy(r.Context(), flushwriter.Wrap(w), logQuery(&opts, time.Now())); err != nil && r.Context().Err() == nil {
		// The status line may have gone, so the body is the only place left to say it.
		_, _ = io.WriteString(w, "unable to read the container's log: "+err.Error()+"\n")
	}
}
