// Package pause holds the source of the program that is the first process of every
// Docker pod. It keeps the pod's namespaces open, carries its packets and fills its
// volumes.
//
// The program is in program/, and what it says over its standard streams is in
// link/. Both import the standard library alone, since they are compiled for the
// engine's platform with no module to draw on.
package pause

import "embed"

// Dir is where Source belongs in its module.
const Dir = "backend/runtime/docker/pause"

// Source holds link/ and program/, without their tests.
//
//go:embed link/link.go link/request.go link/stream.go
//go:embed program/files.go program/main.go program/network.go
var Source embed.FS
