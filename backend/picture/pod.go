package picture

import (
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/printers"
	"k8s.io/kubernetes/pkg/printers/internalversion"

	"controlplane.example/playground/backend/wire"
)

var tables = sync.OnceValue(func() *printers.HumanReadableGenerator {
	return printers.NewTableGenerator().With(internalversion.AddHandlers)
})

// PodStatus returns the STATUS column of kubectl get pods, from the API server's
// own printer.
func PodStatus(p *v1.Pod) string {
	const statusColumn = 2
	var internal core.Pod
	if err := corev1.Convert_v1_Pod_To_core_Pod(p, &internal, nil); err != nil {
		return string(v1.PodUnknown)
	}
	table, err := tables().GenerateTable(&internal, printers.GenerateOptions{NoHeaders: true})
	if err != nil {
		return string(v1.PodUnknown)
	}
	return table.Rows[0].Cells[statusColumn].(string)
}

func pod(p *v1.Pod) *wire.Pod {
	_, mirror := p.Annotations[v1.MirrorPodAnnotationKey]
	drawn := &wire.Pod{Node: p.Spec.NodeName, IP: p.Status.PodIP, Status: PodStatus(p), Ready: podutil.IsPodReady(p), Mirror: mirror}
	drawn.Done, drawn.Requests = podutil.IsPodTerminal(p), resources(resource.PodRequests(p, resource.PodResourcesOptions{}))
	for _, container := range p.Status.ContainerStatuses {
		drawn.Restarts += int(container.RestartCount)
	}
	return drawn
}
