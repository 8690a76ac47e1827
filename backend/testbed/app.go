package testbed

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WebApp is a Deployment of three replicas and its Service, both named web.
const WebApp = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - port: 80
`

// AwaitReplicas waits until the Deployment web has just this many pods, all ready.
func (p *Playground) AwaitReplicas(t testing.TB, namespace string, want int32) {
	t.Helper()
	Eventually(t, func() error {
		d, err := p.Client.AppsV1().Deployments(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		if err == nil && (d.Status.ReadyReplicas != want || d.Status.Replicas != want) {
			err = fmt.Errorf("status is %+v, want %d ready", d.Status, want)
		}
		return err
	})
}
