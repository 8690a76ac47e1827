package volume

import (
	"context"
	"fmt"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"controlplane.example/playground/backend/node/object"
)

// A token is renewed after four fifths of its life, within these bounds.
const (
	renewSoonest = time.Minute
	renewLatest  = 24 * time.Hour
)

// tokens holds the tokens of one pod. It is safe for concurrent use.
type tokens struct {
	mu   sync.Mutex
	held map[*v1.ServiceAccountTokenProjection]token
}

type token struct {
	text string
	due  time.Time
}

// get returns a token that is bound to pod, and so dies with it.
func (t *tokens) get(ctx context.Context, api corev1.ServiceAccountsGetter, pod *v1.Pod, source *v1.ServiceAccountTokenProjection) (string, error) {
	t.mu.Lock()
	held := t.held[source]
	t.mu.Unlock()
	if time.Now().Before(held.due) {
		return held.text, nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: source.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	if source.Audience != "" {
		request.Spec.Audiences = []string{source.Audience}
	}
	issued, err := object.Authorized(ctx, func(ctx context.Context) (*authenticationv1.TokenRequest, error) {
		return api.ServiceAccounts(pod.Namespace).CreateToken(ctx, pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	})
	if err != nil {
		return "", fmt.Errorf("failed to fetch token: %w", err)
	}
	life := time.Until(issued.Status.ExpirationTimestamp.Time)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held == nil {
		t.held = map[*v1.ServiceAccountTokenProjection]token{}
	}
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	t.held[source] = token{issued.Status.Token, time.Now().Round(0).Add(min(max(life/5*4, renewSoonest), renewLatest))}
	return issued.Status.Token, nil
}

func (t *tokens) firstDue() (first time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, held := range t.held {
		if first.IsZero() || held.due.Before(first) {
			first = held.due
		}
	}
	return first
}
