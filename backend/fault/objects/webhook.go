package objects

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	admission "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	discovery "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

const (
	// hookName names each of the webhook's objects.
	hookName = "faulty-webhook"
	hookPort = 8443
	// podPatience is how long the webhook's pod is waited for. If other faults keep it
	// from starting, the webhook is registered without it, and its calls fail meanwhile.
	podPatience = 20 * time.Second

	refuse, hang, rewrite = "refuse", "hang", "rewrite"
)

func (c *Cluster) webhook() fault.Definition {
	registration := c.api.AdmissionregistrationV1()
	return fault.Definition{
		FaultKind: wire.FaultKind{
			Name: "webhook", Summary: "Runs an admission webhook in a pod, which refuses, hangs on or rewrites each new object outside kube-system.",
			Options: []wire.FaultOption{
				{Name: "mode", Help: "what it does", Default: refuse, Choices: []string{refuse, hang, rewrite}},
				{Name: "resource", Help: "what it is asked about", Default: "pods", Choices: []string{"pods", "deployments", "configmaps"}},
				{Name: "failure-policy", Help: "what follows when it does not answer", Default: "Fail", Choices: []string{"Fail", "Ignore"}},
				{Name: "timeout", Help: "how long the API server waits for it", Default: "10s", Min: "1s", Max: "30s"},
			},
		},
		Tell: func(f wire.Fault) string {
			deed := map[string]string{refuse: "refuses", hang: "never answers about", rewrite: "rewrites"}[f.Options["mode"]]
			return fmt.Sprintf("The webhook %s, in a pod, %s new %s.", hookName, deed, f.Options["resource"])
		},
		Inject: c.installWebhook,
		Heal: func(ctx context.Context, _ wire.Fault) error {
			return remove(ctx, hookName, registration.ValidatingWebhookConfigurations(), registration.MutatingWebhookConfigurations(),
				c.api.CoreV1().Services(Namespace), c.api.AppsV1().Deployments(Namespace), c.api.CoreV1().Secrets(Namespace))
		},
		Repaired: func(ctx context.Context, f wire.Fault) bool {
			if f.Options["mode"] == rewrite {
				return missing(registration.MutatingWebhookConfigurations().Get(ctx, hookName, metav1.GetOptions{}))
			}
			return missing(registration.ValidatingWebhookConfigurations().Get(ctx, hookName, metav1.GetOptions{}))
		},
	}
}

func (c *Cluster) installWebhook(ctx context.Context, f wire.Fault) error {
	certificate, key, err := selfSigned(hookName + "." + Namespace + ".svc")
	if err != nil {
		return err
	}
	// The label that selects the pod is new each time: the last one may still be ending.
	labels := map[string]string{"app": hookName, "run": fmt.Sprint(f.Since.UnixMilli())}
	meta := metav1.ObjectMeta{Name: hookName, Labels: labels}
	return each(ctx,
		creating(c.api.CoreV1().Secrets(Namespace), &v1.Secret{
			ObjectMeta: meta, Type: v1.SecretTypeTLS, Data: map[string][]byte{v1.TLSCertKey: certificate, v1.TLSPrivateKeyKey: key},
		}),
		creating(c.api.AppsV1().Deployments(Namespace), hookDeployment(meta, f)),
		creating(c.api.CoreV1().Services(Namespace), &v1.Service{
			ObjectMeta: meta, Spec: v1.ServiceSpec{Selector: labels, Ports: []v1.ServicePort{{Port: 443, TargetPort: intstr.FromInt32(hookPort)}}},
		}),
		func(ctx context.Context) error { return c.awaitEndpoint(ctx, labels) },
		c.registering(f, certificate),
	)
}

func selfSigned(host string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	signed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: host, NotBefore: time.Now().Add(-time.Hour)}, private)
	if err != nil {
		return nil, nil, err
	}
	if certificate, err = cert.EncodeCertificates(signed); err == nil {
		key, err = keyutil.MarshalPrivateKeyToPEM(private)
	}
	return certificate, key, err
}

func hookDeployment(meta metav1.ObjectMeta, f wire.Fault) *appsv1.Deployment {
	mode := map[string]string{refuse: "deny", hang: "hang", rewrite: "label"}[f.Options["mode"]]
	if mode == "label" && f.Options["resource"] == "pods" {
		mode = "sidecar"
	}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels}, Spec: v1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(1)), AutomountServiceAccountToken: new(false),
			Volumes: []v1.Volume{{Name: "tls", VolumeSource: v1.VolumeSource{Secret: &v1.SecretVolumeSource{SecretName: hookName}}}},
			Containers: []v1.Container{{
				Name: "webhook", Image: demo.Image, Args: []string{"webhook", "--mode=" + mode},
				Ports: []v1.ContainerPort{{ContainerPort: hookPort}}, VolumeMounts: []v1.VolumeMount{{Name: "tls", MountPath: "/tls", ReadOnly: true}},
			}},
		}},
	}}
}

func (c *Cluster) awaitEndpoint(ctx context.Context, labels map[string]string) error {
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: labels})}
	_ = wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, podPatience, true, func(ctx context.Context) (bool, error) {
		list, err := c.api.DiscoveryV1().EndpointSlices(Namespace).List(ctx, options)
		return err == nil && slices.ContainsFunc(list.Items, func(slice discovery.EndpointSlice) bool {
			return slices.ContainsFunc(slice.Endpoints, func(e discovery.Endpoint) bool { return e.Conditions.Ready != nil && *e.Conditions.Ready })
		}), nil
	})
	return ctx.Err()
}

func (c *Cluster) registering(f wire.Fault, ca []byte) func(context.Context) error {
	group := map[string]string{"deployments": appsv1.GroupName}[f.Options["resource"]]
	hook := admission.ValidatingWebhook{
		Name:         hookName + ".playground.example",
		ClientConfig: admission.WebhookClientConfig{CABundle: ca, Service: &admission.ServiceReference{Namespace: Namespace, Name: hookName}},
		Rules: []admission.RuleWithOperations{{
			Operations: []admission.OperationType{admission.Create},
			Rule:       admission.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{f.Options["resource"]}},
		}},
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: v1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{metav1.NamespaceSystem, Namespace},
		}}},
		FailurePolicy:  new(admission.FailurePolicyType(f.Options["failure-policy"])),
		TimeoutSeconds: new(int32(fault.Duration(f, "timeout").Seconds())),
		SideEffects:    new(admission.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
	}
	meta, registration := metav1.ObjectMeta{Name: hookName}, c.api.AdmissionregistrationV1()
	if f.Options["mode"] != rewrite {
		return creating(registration.ValidatingWebhookConfigurations(), &admission.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admission.ValidatingWebhook{hook}})
	}
	return creating(registration.MutatingWebhookConfigurations(), &admission.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admission.MutatingWebhook{{
		Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, NamespaceSelector: hook.NamespaceSelector, FailurePolicy: hook.FailurePolicy,
		TimeoutSeconds: hook.TimeoutSeconds, SideEffects: hook.SideEffects, AdmissionReviewVersions: hook.AdmissionReviewVersions,
	}}})
}
