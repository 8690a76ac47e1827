package apiserver

import (
	"context"
	"path"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"

	"controlplane.example/playground/backend/wire"
)

// allowingRule finds the rule that RBAC, whose reason names only the role, stopped at.
// The resolver lists rules in the order in which the authorizer tries them.
func allowingRule(ctx context.Context, resolver authorizer.RuleResolver, a authorizer.Attributes) *wire.Rule {
	// The Node authorizer cannot list its rules, and says so beside the others'.
	rules, _, _, _ := resolver.RulesFor(ctx, a.GetUser(), a.GetNamespace())
	for _, r := range rules {
		rule := rbacv1.PolicyRule{Verbs: r.GetVerbs(), APIGroups: r.GetAPIGroups(), Resources: r.GetResources(), ResourceNames: r.GetResourceNames()}
		if rbac.RuleAllows(a, &rule) {
			return &wire.Rule{Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, Names: rule.ResourceNames}
		}
	}
	return nil
}

func neededRule(a authorizer.Attributes) *wire.Rule {
	return &wire.Rule{Verbs: []string{a.GetVerb()}, APIGroups: []string{a.GetAPIGroup()}, Resources: []string{path.Join(a.GetResource(), a.GetSubresource())}}
}
