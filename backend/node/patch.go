package node

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// diff returns the strategic merge patch from old to updated.
func diff[T any](old, updated *T) ([]byte, error) {
	before, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(updated)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateTwoWayMergePatch(before, after, old)
}
