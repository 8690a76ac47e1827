package sim

import (
	// Digests in image names parse only with their algorithms linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"regexp"
	"strconv"

	"github.com/distribution/reference"

	"controlplane.example/playground/backend/demo"
)

// tagExists holds the repositories whose tags are known.
var tagExists = map[string]func(tag string) bool{
	"nginx":    isNginxTag,
	"busybox":  regexp.MustCompile(`^(?:latest|glibc|musl|uclibc|(?:stable|unstable|1(?:\.(?:2[1-9]|3\d)(?:\.[0-4])?)?)(?:-(?:glibc|musl|uclibc))?)$`).MatchString,
	"alpine":   regexp.MustCompile(`^(?:latest|edge|20\d{6}|2\.[67]|3(?:\.(?:[1-9]|1\d|2[0-5])(?:\.1?\d)?)?)$`).MatchString,
	demo.Image: func(tag string) bool { return tag == "latest" },
}

// nginxTag splits a tag such as 1.27.3-alpine into minor version and patch.
var nginxTag = func() *regexp.Regexp {
	const variant = `(?:alpine(?:3\.\d+)?|buster|bullseye|bookworm|trixie)(?:-(?:slim|perl|otel))?|perl|otel`
	return regexp.MustCompile(`^(?:latest|` + variant + `|(?:stable|mainline|1(?:\.([1-9]\d?)(?:\.(0|[1-9]\d?))?)?)(?:-(?:` + variant + `))?)$`)
}()

// nginxLastPatch is the last release of each nginx 1.x series. The newest
// series are given room to grow.
var nginxLastPatch = map[int]int{
	7: 12, 8: 1, 9: 15, 10: 3, 11: 13, 12: 2, 13: 12, 14: 2, 15: 12, 16: 1, 17: 10, 18: 0, 19: 10,
	20: 2, 21: 6, 22: 1, 23: 4, 24: 0, 25: 5, 26: 3, 27: 5, 28: 9, 29: 9, 30: 9, 31: 9,
}

type image struct {
	// name is in full, with registry and tag. repository is as people write it, such as nginx.
	name, repository string
	// tag is empty when a digest picks the image.
	tag string
}

func parseImage(name string) (image, error) {
	ref, err := reference.ParseDockerRef(name)
	if err != nil {
		return image{}, fmt.Errorf("invalid image name %q: %w", name, err)
	}
	parsed := image{name: ref.String(), repository: reference.FamiliarName(ref)}
	if tagged, ok := ref.(reference.Tagged); ok {
		parsed.tag = tagged.Tag()
	}
	return parsed, nil
}

// lookUp fails for an image known not to exist.
func (i image) lookUp() error {
	if exists := tagExists[i.repository]; exists == nil || i.tag == "" || exists(i.tag) {
		return nil
	}
	return fmt.Errorf("failed to resolve reference %q: %s: not found (in the simulated registry)", i.name, i.name)
}

func isNginxTag(tag string) bool {
	match := nginxTag.FindStringSubmatch(tag)
	if match == nil || match[1] == "" {
		return match != nil
	}
	minor, _ := strconv.Atoi(match[1])
	patch, _ := strconv.Atoi(match[2])
	last, released := nginxLastPatch[minor]
	return released && patch <= last
}
