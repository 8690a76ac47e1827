package web

import (
	"time"

	"controlplane.example/playground/backend/wire"
)

// Setting says whose seat a workbench shows.
type Setting struct {
	Mode wire.Mode
	// Base stands before /api in each path.
	Base string
	// Viewing names the owner of a seat that may only be looked at.
	Viewing string
}

// Entrance is what someone without a seat is offered.
type Entrance struct {
	Mode wire.Mode
	// Key and Class are set after a join link, which needs no code.
	Key, Class string
	// Limit is how long a demo seat lasts.
	Limit time.Duration
	// Problem says why a link did not work.
	Problem string
}
