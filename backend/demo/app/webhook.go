package app

import (
	"crypto/tls"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

func webhook(a *app, flags *flag.FlagSet) func() error {
	h := &hook{app: a}
	port := flags.Int("port", 8443, "port to listen on")
	certFile := flags.String("cert", "/tls/tls.crt", "certificate file, read again for each connection")
	keyFile := flags.String("key", "/tls/tls.key", "key file")
	flags.StringVar(&h.mode, "mode", "allow", "allow, deny, hang, sidecar or label; a request to /MODE picks its own")
	flags.StringVar(&h.message, "message", "the demo webhook denies this request", "reason for a denial")
	flags.StringVar(&h.label, "label", "injected=true", "label that mode label adds")
	flags.StringVar(&h.image, "sidecar-image", "playground/demo", "image that mode sidecar adds to a pod")
	flags.DurationVar(&h.delay, "delay", 0, "wait this long before each answer")
	return func() error {
		if !slices.Contains(hookModes, h.mode) {
			return fmt.Errorf("mode %q is not one of %s", h.mode, strings.Join(hookModes, ", "))
		}
		certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			cert, err := a.ReadFile(*certFile)
			if err != nil {
				return nil, err
			}
			key, err := a.ReadFile(*keyFile)
			if err != nil {
				return nil, err
			}
			pair, err := tls.X509KeyPair(cert, key)
			return &pair, err
		}
		if _, err := certificate(nil); err != nil {
			return err
		}
		listener, err := a.Listen(*port)
		if err != nil {
			return err
		}
		a.logf("webhook listening on port %d in mode %s", *port, h.mode)
		return a.serveUntil(tls.NewListener(listener, &tls.Config{GetCertificate: certificate}), h, a.awaitTermination)
	}
}

var hookModes = []string{"allow", "deny", "hang", "sidecar", "label"}

type hook struct {
	*app
	mode, message, label, image string
	delay                       time.Duration
}

// admissionRequest is the part of an AdmissionReview's request that matters here.
type admissionRequest struct {
	UID, Operation, Namespace, Name string
	Kind                            struct{ Kind string }
	Object                          *struct {
		Metadata struct {
			GenerateName string
			Labels       map[string]string
		}
		Spec struct{ Containers []struct{ Name string } }
	}
}

type object = map[string]any

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		_, _ = fmt.Fprintln(w, "ok")
		return
	}
	var review struct{ Request *admissionRequest }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 8<<20)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is not an AdmissionReview", http.StatusBadRequest)
		return
	}
	request, mode := review.Request, h.mode
	if named := strings.Trim(r.URL.Path, "/"); slices.Contains(hookModes, named) {
		mode = named
	}
	if request.Name == "" && request.Object != nil {
		request.Name = request.Object.Metadata.GenerateName
	}
	h.logf("%s %s %s/%s: %s", request.Operation, request.Kind.Kind, request.Namespace, request.Name, mode)
	if mode == "hang" {
		<-r.Context().Done()
		return
	}
	h.pause(h.delay)

	response := object{"uid": request.UID, "allowed": mode != "deny"}
	if mode == "deny" {
		response["status"] = object{"code": http.StatusForbidden, "message": h.message}
	}
	if path, value := h.addition(mode, request); path != "" {
		response["patchType"] = "JSONPatch"
		response["patch"], _ = json.Marshal([]object{{"op": "add", "path": path, "value": value}})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}

// addition returns what to add to the object and where, or an empty path.
func (h *hook) addition(mode string, request *admissionRequest) (path string, value any) {
	switch {
	case request.Object == nil:
	case mode == "label":
		key, text, _ := strings.Cut(h.label, "=")
		if len(request.Object.Metadata.Labels) == 0 {
			return "/metadata/labels", object{key: text}
		}
		return "/metadata/labels/" + strings.ReplaceAll(key, "/", "~1"), text
	case mode == "sidecar" && request.Kind.Kind == "Pod" && request.Operation == "CREATE":
		if slices.Contains(request.Object.Spec.Containers, struct{ Name string }{"sidecar"}) {
			break
		}
		// The variables keep the demo app off the port of the main container.
		env := []object{{"name": "PORT", "value": "15000"}, {"name": "MESSAGE", "value": "Sidecar"}}
		return "/spec/containers/-", object{"name": "sidecar", "image": h.image, "env": env}
	}
	return "", nil
}
