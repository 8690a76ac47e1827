package web

import (
	"fmt"
	"time"

	"controlplane.example/playground/backend/wire"
)

// FollowBase is the Base at which a class follows its presenter.
const FollowBase = "/follow"

// Setting says whose seat a workbench shows.
type Setting struct {
	Mode wire.Mode
	// Base stands before /api in each path.
	Base string
	// Viewing names the owner of a seat that may only be looked at.
	Viewing string
}

func (s Setting) isShared() bool { return s.Mode == wire.ModeClass || s.Mode == wire.ModeDemo }

// hasSeat is true on a shared server of all but the instructor who watches a learner.
func (s Setting) hasSeat() bool { return s.isShared() && (s.Viewing == "" || s.Base == FollowBase) }

// Entrance is what someone without a seat is offered.
type Entrance struct {
	Mode wire.Mode
	// Key and Class are set after a join link, which needs no code.
	Key, Class string
	// Limit is how long a demo seat lasts, and Idle how long it does when it is not used.
	Limit, Idle time.Duration
	// HasShowing is true once /showing has its recording.
	HasShowing bool
	// Left is the workbench's word for why it sent its learner here. Any other is ignored.
	Left string
	// Problem says why a link did not work.
	Problem string
}

// farewell says what became of the seat that the visitor had.
func (e Entrance) farewell() string {
	if e.Mode == wire.ModeDemo {
		return map[string]string{
			"time":       "Your time is up, and your sandbox has been deleted. You can start another.",
			"removed":    "Your sandbox has been deleted, as happens to one that is not in use. You can start another.",
			"signed-out": "Your sandbox has been deleted. You can start another.",
		}[e.Left]
	}
	return map[string]string{
		"removed":    "Your instructor has removed your seat, or ended the class.",
		"signed-out": "You are signed out. Your personal link takes you back to your seat.",
	}[e.Left]
}

// spoken returns a length of time in the largest unit that divides it.
func spoken(d time.Duration) string {
	count, unit := d/time.Second, "second"
	if d%time.Hour == 0 {
		count, unit = d/time.Hour, "hour"
	} else if d%time.Minute == 0 {
		count, unit = d/time.Minute, "minute"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", count, unit)
}
