package broker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime"
)

// DefaultImages is the allowlist unless an operator gives another. The demo app is on every one.
var DefaultImages = []string{"nginx", "busybox", "alpine"}

// allowlist holds familiar names: of a whole repository, or with a tag or digest of one image.
type allowlist []string

func newAllowlist(images []string) (allowlist, error) {
	list := allowlist{demo.Image}
	for _, image := range images {
		named, err := reference.ParseNormalizedNamed(strings.TrimSpace(image))
		if err == nil && !reference.IsNameOnly(named) {
			named, err = reference.ParseDockerRef(named.String())
		}
		if err != nil {
			return nil, fmt.Errorf("cannot allow the image %q: %w", image, err)
		}
		if name := reference.FamiliarString(named); !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list, nil
}

// admit returns an allowed image's full name, which is all that an engine may be given: it
// would take a short one that is made of hex digits for the ID of any image.
func (list allowlist) admit(image string) (string, error) {
	if len(image) > maxText {
		return "", fmt.Errorf("the image name is longer than %d bytes", maxText)
	}
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return "", fmt.Errorf("the image name %q is malformed: %w", image, err)
	}
	if !slices.Contains(list, reference.FamiliarName(named)) && !slices.Contains(list, reference.FamiliarString(named)) {
		return "", fmt.Errorf("%w on this server, which runs only %s; whoever hosts it can add one with --allow-image", runtime.ErrNotAllowed, strings.Join(list, ", "))
	}
	return named.String(), nil
}
