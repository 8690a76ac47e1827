// Package launcher is the seam between a server for many learners and the place where
// their sandboxes run. Nothing inside a sandbox is trusted.
package launcher

import (
	"context"

	"controlplane.example/playground/backend/seat"
)

// Fleet holds one server's sandboxes, and touches nothing else. It is safe for concurrent use.
// An ID is up to 32 lower-case letters and digits.
type Fleet interface {
	// Sandbox returns the launcher of one, which need not exist yet. Its Launch joins a
	// sandbox that outlived an earlier server, and otherwise starts it on its stored files.
	// A stopped one holds no memory and uses no processor.
	Sandbox(id string) seat.Launcher
	// List returns each sandbox that runs or has files, and whether it runs.
	List(ctx context.Context) (running map[string]bool, _ error)
	// Remove ends a sandbox, whose launcher is not in use, and deletes all that it stored.
	Remove(ctx context.Context, id string) error
	// Check says why no sandbox could start now, if so.
	Check(ctx context.Context) error
	// Run looks after the sandboxes until ctx ends.
	Run(ctx context.Context)
}
