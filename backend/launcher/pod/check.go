package pod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	networking "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

// trialID is no sandbox's, since it has a dash.
const trialID = "trial-run"

var errOpen = errors.New("the sandboxes' network is not closed")

// Check also makes a trial until one has passed, which takes as long as a pod and its volume do.
func (f *fleet) Check(ctx context.Context) error {
	if err := f.checkPolicies(ctx); err != nil {
		return err
	}
	f.trying.Lock()
	defer f.trying.Unlock()
	if f.isTried {
		return nil
	}
	// Sandboxes that exist have made the trial, and may have left no room for another.
	all, err := f.List(ctx)
	if err == nil && len(all) == 0 {
		if err = f.trial(ctx); err != nil {
			err = fmt.Errorf("a trial pod in the namespace %s failed: %w", f.Namespace, err)
		}
	}
	f.isTried = err == nil
	return err
}

// checkPolicies reads what the network has been asked to do. Whether it does so, each
// sandbox's pod tests for itself.
func (f *fleet) checkPolicies(ctx context.Context) error {
	found, err := f.client.NetworkingV1().NetworkPolicies(f.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("cannot read the NetworkPolicies: %w", err)
	}
	denied := map[networking.PolicyType]bool{}
	for _, policy := range found.Items {
		// Policies add up, so one rule anywhere outweighs a denial.
		if len(policy.Spec.Ingress)+len(policy.Spec.Egress) > 0 {
			return fmt.Errorf("%w: the NetworkPolicy %s/%s allows traffic", errOpen, f.Namespace, policy.Name)
		}
		if selector := policy.Spec.PodSelector; len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			for _, direction := range policy.Spec.PolicyTypes {
				denied[direction] = true
			}
		}
	}
	if !denied[networking.PolicyTypeIngress] || !denied[networking.PolicyTypeEgress] {
		return fmt.Errorf("%w: no NetworkPolicy denies all ingress and egress to every pod in the namespace %s", errOpen, f.Namespace)
	}
	return nil
}

// trial uses all that a sandbox needs: the rights, the image, a volume, a closed network and exec.
func (f *fleet) trial(ctx context.Context) (err error) {
	b := &box{fleet: f, id: trialID}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), launcher.JoinPatience)
		defer cancel()
		if left := b.remove(ctx); err == nil {
			err = left
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, launcher.Patience)
	defer cancel()
	pod := b.choreSpec()
	b.guard(pod, trialSilence)
	if err := b.start(ctx, pod); err != nil {
		return err
	}
	// With no input, a meter ends after its first reading.
	output, err := b.run(ctx, inside.Meter(f.Disk))
	if err != nil {
		return err
	}
	var reading inside.Reading
	if err := json.NewDecoder(bytes.NewReader(output)).Decode(&reading); err != nil {
		return err
	}
	if reading.Free > 2*f.Disk {
		slog.Warn("A volume has more room than its claim asks for, and a seat can fill all of it; choose a StorageClass that enforces sizes",
			"claim", launcher.Mebibytes(f.Disk), "free", launcher.Mebibytes(reading.Free))
	}
	return nil
}
