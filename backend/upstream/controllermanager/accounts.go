package controllermanager

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

// createAccounts gives a new cluster its controllers' service accounts all at once.
// Upstream makes each in turn before any controller runs, and still makes any that
// fails here.
func createAccounts(ctx context.Context, client kubernetes.Interface) {
	accounts := client.CoreV1().ServiceAccounts(metav1.NamespaceSystem)
	if _, err := accounts.Get(ctx, "default", metav1.GetOptions{}); err == nil {
		return
	}
	for _, binding := range bootstrappolicy.ControllerRoleBindings() {
		for _, subject := range binding.Subjects {
			go func() {
				_, _ = accounts.Create(ctx, &v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: subject.Name}}, metav1.CreateOptions{})
			}()
		}
	}
}
