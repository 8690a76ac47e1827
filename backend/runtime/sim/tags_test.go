package sim

import "testing"

func TestOnlyRealTagsPull(t *testing.T) {
	for image, exists := range map[string]bool{
		"nginx": true, "nginx:1.14.2": true, "nginx:1.27-alpine": true, "busybox:1.28": true, "alpine:3.20": true,
		"redis:7": true, "registry.example/team/nginx:1.91": true, "playground/demo": true,
		"nginx:1.91": false, "nginx:1.14.9": false, "busybox:lates": false, "alpine:9": false, "playground/demo:v2": false, "NGINX": false,
	} {
		node := New(t.TempDir()).Node("node-1")
		err := node.PullImage(t.Context(), image, nil)
		if has, _ := node.Image(t.Context(), image); (err == nil) != exists || (has != nil) != exists {
			t.Errorf("%q: the pull gave %v, and the node has %v", image, err, has)
		}
	}
}
