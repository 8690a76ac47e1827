// Package lessons holds the built-in labs and their glossary.
package lessons

import "embed"

// Files is this folder.
//
//go:embed *
var Files embed.FS
