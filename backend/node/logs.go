package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/node/pod"
	"controlplane.example/playground/backend/node/podlog"
)

var errNoPod = errors.New("does not exist")

// Logs writes a container's log to w, as kubectl logs would. It needs no API
// server. An empty container means the pod's first, and opts may be nil.
func (a *Agent) Logs(ctx context.Context, namespace, name, container string, opts *v1.PodLogOptions, w io.Writer) error {
	if opts == nil {
		opts = &v1.PodLogOptions{}
	}
	log, err := a.findLog(namespace, name, container, opts.Previous)
	if err != nil {
		return err
	}
	return log.Copy(ctx, w, logQuery(opts, time.Now()))
}

// HasLog reports whether Logs has something for a pod's first container.
func (a *Agent) HasLog(namespace, name string, previous bool) bool {
	_, err := a.findLog(namespace, name, "", previous)
	return err == nil
}

// LastHostLog is Logs for the files that a host pod leaves behind when it is gone.
func (a *Agent) LastHostLog(ctx context.Context, namespace, name, container string, opts *v1.PodLogOptions, w io.Writer) error {
	gone := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	series := podlog.Open(filepath.Join(a.cfg.LogDir, hostLogs, fullName(gone)), container)
	switch {
	case opts.Previous && series.Previous != nil:
		return series.Previous.Copy(ctx, w, logQuery(opts, time.Now()))
	case series.Latest == nil:
		return errors.New("it has never run")
	case opts.Previous:
		return errors.New("it has no previous run")
	}
	return series.Latest.Copy(ctx, w, logQuery(opts, time.Now()))
}

func (a *Agent) findLog(namespace, name, container string, previous bool) (*podlog.Log, error) {
	worker, err := a.findPod(namespace, name)
	if err != nil {
		return nil, err
	}
	return worker.Log(container, previous)
}

func (a *Agent) findPod(namespace, name string) (*pod.Worker, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var found *managedPod
	for key, m := range a.pods {
		// A pod from the API cannot hide a static pod's log by taking its name.
		if p := m.worker.Pod(); p.Namespace == namespace && p.Name == name && (found == nil || key.static) {
			found = m
		}
	}
	if found == nil {
		return nil, fmt.Errorf("pod %q %w", name, errNoPod)
	}
	return found.worker, nil
}

func logQuery(opts *v1.PodLogOptions, now time.Time) podlog.Query {
	q := podlog.Query{Follow: opts.Follow, Timestamps: opts.Timestamps}
	if opts.TailLines != nil && *opts.TailLines >= 0 {
		q.Tail = opts.TailLines
	}
	if opts.LimitBytes != nil {
		q.LimitBytes = *opts.LimitBytes
	}
	if opts.SinceTime != nil {
		q.Since = opts.SinceTime.Time
	}
	if opts.SinceSeconds != nil {
		q.Since = now.Add(-time.Duration(min(*opts.SinceSeconds, math.MaxInt32)) * time.Second)
	}
	return q
}
