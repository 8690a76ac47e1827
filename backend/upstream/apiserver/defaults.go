package apiserver

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/auth/rbac/reconciliation"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

const (
	defaultsRetry, defaultsTimeout = 20 * time.Millisecond, 30 * time.Second
	defaultsAtOnce                 = 32
)

// Two of upstream's start-up hooks sleep for a second and then write their
// objects one by one, which is half of a cluster's start. These do the same work,
// with upstream's data and reconciler, at once and in parallel.
var defaultsHooks = map[string]func(context.Context, kubernetes.Interface) []func() error{
	rbacrest.PostStartHookName:       defaultPolicy,
	schedulingrest.PostStartHookName: defaultPriorities,
}

// replaceDefaultsHooks keeps upstream's two hooks out of the server that config
// makes. The function that it returns adds ours under the same names.
func replaceDefaultsHooks(config *genericapiserver.Config) func(*genericapiserver.GenericAPIServer) {
	var wanted []string
	for name := range defaultsHooks {
		// Without RBAC, for one, upstream has turned its hook off.
		if !config.DisabledPostStartHooks.Has(name) {
			wanted = append(wanted, name)
		}
	}
	config.DisabledPostStartHooks.Insert(wanted...)
	return func(server *genericapiserver.GenericAPIServer) {
		config.DisabledPostStartHooks.Delete(wanted...)
		for _, name := range wanted {
			server.AddPostStartHookOrDie(name, func(ctx genericapiserver.PostStartHookContext) error {
				client, err := kubernetes.NewForConfig(ctx.LoopbackClientConfig)
				if err != nil {
					return err
				}
				var group errgroup.Group
				group.SetLimit(defaultsAtOnce)
				deadline, cancel := context.WithTimeout(context.Background(), defaultsTimeout)
				defer cancel()
				for _, task := range defaultsHooks[name](ctx, client) {
					group.Go(func() (err error) {
						_ = wait.PollUntilContextCancel(deadline, defaultsRetry, true, func(context.Context) (bool, error) {
							err = task()
							return err == nil, nil
						})
						return err
					})
				}
				return group.Wait()
			})
		}
	}
}

func defaultPolicy(_ context.Context, client kubernetes.Interface) (tasks []func() error) {
	rbac, namespaces := client.RbacV1(), client.CoreV1().Namespaces()
	role := func(role reconciliation.RuleOwner, client reconciliation.RuleOwnerModifier) {
		tasks = append(tasks, func() error {
			_, err := (&reconciliation.ReconcileRoleOptions{Role: role, Client: client, Confirm: true}).Run()
			return err
		})
	}
	binding := func(binding reconciliation.RoleBinding, client reconciliation.RoleBindingModifier) {
		tasks = append(tasks, func() error {
			_, err := (&reconciliation.ReconcileRoleBindingOptions{RoleBinding: binding, Client: client, Confirm: true}).Run()
			return err
		})
	}
	for _, r := range append(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()...) {
		role(reconciliation.ClusterRoleRuleOwner{ClusterRole: &r}, reconciliation.ClusterRoleModifier{Client: rbac.ClusterRoles()})
	}
	for _, b := range append(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()...) {
		binding(reconciliation.ClusterRoleBindingAdapter{ClusterRoleBinding: &b}, reconciliation.ClusterRoleBindingClientAdapter{Client: rbac.ClusterRoleBindings()})
	}
	for _, roles := range bootstrappolicy.NamespaceRoles() {
		for _, r := range roles {
			role(reconciliation.RoleRuleOwner{Role: &r}, reconciliation.RoleModifier{Client: rbac, NamespaceClient: namespaces})
		}
	}
	for _, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, b := range bindings {
			binding(reconciliation.RoleBindingAdapter{RoleBinding: &b}, reconciliation.RoleBindingClientAdapter{Client: rbac, NamespaceClient: namespaces})
		}
	}
	return tasks
}

func defaultPriorities(ctx context.Context, client kubernetes.Interface) (tasks []func() error) {
	classes := client.SchedulingV1().PriorityClasses()
	for _, class := range schedulingv1.SystemPriorityClasses() {
		tasks = append(tasks, func() error {
			_, err := classes.Get(ctx, class.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				_, err = classes.Create(ctx, class, metav1.CreateOptions{})
			}
			return err
		})
	}
	return tasks
}
