package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"k8s.io/client-go/kubernetes"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

const faultRuns = 3

// timeFaults times the answer to POST /api/break, which comes once the fault is in
// effect, for every entry of the catalogue.
func timeFaults(bin string) error {
	return withPlayground(bin, func(dir datadir.Dir, server datadir.Server, _ kubernetes.Interface) error {
		var kinds []wire.FaultKind
		if err := callAPI(server, http.MethodGet, "/api/faults", &kinds); err != nil {
			return err
		}
		w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
		defer w.Flush()
		fmt.Fprintln(w, "Layer\tfault\ttarget\tmedian (range) in ms")
		for _, kind := range kinds {
			var times []int64
			var target string
			for range faultRuns {
				var status wire.Status
				if err := callAPI(server, http.MethodGet, "/api/status", &status); err != nil {
					return err
				}
				target = mildTarget(kind, status)
				began := time.Now()
				if err := callAPI(server, http.MethodPost, "/api/break", &wire.Fault{Name: kind.Name, Target: target}); err != nil {
					return err
				}
				times = append(times, time.Since(began).Milliseconds())
				if _, err := run(nil, filepath.Join(bin, "playground"), "--data", string(dir), "heal", "--all"); err != nil {
					return err
				}
				// The cloud controller is not in the status, and takes a second to return.
				if target == wire.ComponentCloud {
					time.Sleep(2 * time.Second)
				}
			}
			slices.Sort(times)
			fmt.Fprintf(w, "%s\t%s\t%s\t%d (%d-%d)\n", kind.Layer, kind.Name, target, times[faultRuns/2], times[0], times[faultRuns-1])
		}
		return nil
	})
}

// mildTarget prefers a target whose healing leaves no Lease to wait out, which the
// next fault's time would include.
func mildTarget(kind wire.FaultKind, status wire.Status) string {
	preferred := []string{"node-3", "zone-c"}
	for _, c := range status.Components {
		if c.Member != nil && !c.Member.Leader {
			preferred = append(preferred, c.Name)
		}
	}
	for _, target := range preferred {
		if slices.Contains(kind.Targets, target) {
			return target
		}
	}
	return kind.Targets[0]
}

// callAPI sends a value, and replaces it with the answer.
func callAPI(server datadir.Server, method, path string, value any) error {
	return exchangeAPI(server, method, path, value, value)
}

func exchangeAPI(server datadir.Server, method, path string, value, answer any) error {
	var body bytes.Buffer
	if method == http.MethodPost {
		if err := json.NewEncoder(&body).Encode(value); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, server.URL+path, &body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+server.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := stream.Failure(response); err != nil {
		return err
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
