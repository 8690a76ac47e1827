// Package version makes the linked Kubernetes code report the version that was
// really linked.
//
// Upstream expects linker flags, which go run and go install do not pass, and
// without them calls itself v0.0.0-master. Go initialises this package before
// any k8s.io package that reads the version, because its path sorts first.
package version

import (
	"runtime/debug"
	"strings"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	_ "k8s.io/client-go/pkg/version"  // the User-Agent
	_ "k8s.io/component-base/version" // --version, /version and kubectl version
)

//go:linkname baseVersion k8s.io/component-base/version.gitVersion
var baseVersion string

//go:linkname baseDynamicVersion k8s.io/component-base/version.dynamicGitVersion
var baseDynamicVersion atomic.Value

//go:linkname baseMajor k8s.io/component-base/version.gitMajor
var baseMajor string

//go:linkname baseMinor k8s.io/component-base/version.gitMinor
var baseMinor string

//go:linkname baseCommit k8s.io/component-base/version.gitCommit
var baseCommit string

//go:linkname clientVersion k8s.io/client-go/pkg/version.gitVersion
var clientVersion string

//go:linkname clientCommit k8s.io/client-go/pkg/version.gitCommit
var clientCommit string

func init() {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return
	}
	for _, module := range info.Deps {
		if module.Path != "k8s.io/kubernetes" {
			continue
		}
		baseVersion, clientVersion = module.Version, module.Version
		baseDynamicVersion.Store(module.Version)
		parts := strings.Split(strings.TrimPrefix(module.Version, "v"), ".")
		baseMajor, baseMinor = parts[0], parts[1]
		// A module records no commit.
		baseCommit, clientCommit = "", ""
	}
}
