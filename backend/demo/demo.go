// Package demo names the playground's own image and holds the source of its one
// program, package app. The image's entrypoint is /demo, and its default argument
// is serve.
package demo

import "embed"

// Image needs no registry on either runtime.
const Image = "playground/demo"

// Source holds package app under app/, without its tests, to be compiled for a
// container engine's platform.
//
//go:embed app/app.go app/crash.go app/hog.go app/host.go app/load.go app/serve.go app/webhook.go
var Source embed.FS
