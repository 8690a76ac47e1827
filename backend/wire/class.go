package wire

import "time"

// Mode is whom a server serves.
type Mode string

const (
	// ModeAlone is one learner, on their own machine.
	ModeAlone Mode = "alone"
	// ModeClass is classes, which people join by a code.
	ModeClass Mode = "class"
	// ModeDemo is anybody, for a limited time.
	ModeDemo Mode = "demo"
)

// MaxName and MaxNotice are in characters: of a learner's or a class's name, and of a message.
const (
	MaxName   = 60
	MaxNotice = 1000
)

// Join asks for a seat. Code is a class's short code, or the key in its link. The demo needs neither field.
type Join struct {
	Code string `json:"code,omitempty"`
	Name string `json:"name,omitempty"`
}

// Presence is what a learner is told about their seat.
type Presence struct {
	Name  string `json:"name,omitempty"`
	Class string `json:"class,omitempty"`
	// Link returns to this seat from any device.
	Link string `json:"link,omitempty"`
	// Queue is the place in the queue for a sandbox, from 1.
	Queue  int  `json:"queue,omitempty"`
	Asleep bool `json:"asleep,omitempty"`
	Hand   bool `json:"hand,omitempty"`
	// Watched is true while the instructor looks at this seat.
	Watched bool `json:"watched,omitempty"`
	// Presenter is true of the instructor's own seat, and Presenting while the class may follow that.
	Presenter  bool `json:"presenter,omitempty"`
	Presenting bool `json:"presenting,omitempty"`
	// Held is true at a prediction that the learner may leave only once the instructor has revealed it.
	Held bool `json:"held,omitempty"`
	// Notices are the instructor's latest messages, oldest first.
	Notices []Notice `json:"notices,omitempty"`
	// Ends is when a demo seat is deleted, and Now the server's time.
	Ends time.Time `json:"ends,omitzero"`
	Now  time.Time `json:"now,omitzero"`
	// Gone is true in the last message, when the seat has been deleted.
	Gone bool `json:"gone,omitempty"`
}

// Notice is a message from the instructor.
type Notice struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// Hand raises or lowers a learner's hand.
type Hand struct {
	Raised bool `json:"raised"`
}

// ClassPlan is what an instructor chooses. Without an ID it creates a class.
type ClassPlan struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Labs are those on offer. None means all.
	Labs []string `json:"labs,omitempty"`
	// Expected learners get a sandbox ready before they join, for an hour after each change of plan.
	Expected int  `json:"expected,omitempty"`
	Locked   bool `json:"locked,omitempty"`
	// Presenting lets everyone follow the presenter's cluster.
	Presenting bool `json:"presenting,omitempty"`
	// Holding keeps learners at each prediction until its poll is revealed.
	Holding bool `json:"holding,omitempty"`
}

// Class is a class as its instructor sees it.
type Class struct {
	Plan ClassPlan `json:"plan"`
	// Code is typed at the server's address. Link needs no code, and is what the QR code holds.
	Code string `json:"code"`
	Link string `json:"link"`
	// PresenterLink opens the instructor's own seat.
	PresenterLink string `json:"presenterLink"`
	// Lab is the one to which everyone was last moved. Latecomers start there.
	Lab      string `json:"lab,omitempty"`
	Enrolled int    `json:"enrolled"`
}

// Desk is all that the instructor's page shows.
type Desk struct {
	// Address is where learners type a code. Local is true if only the server's own machine can open it.
	Address string  `json:"address"`
	Local   bool    `json:"local,omitempty"`
	Classes []Class `json:"classes,omitempty"`
	// Learners and Polls are those of the class that was asked for.
	Learners []Learner `json:"learners,omitempty"`
	Polls    []Poll    `json:"polls,omitempty"`
	Load     Load      `json:"load"`
	// Problem says why no sandbox can start, if so.
	Problem string `json:"problem,omitempty"`
}

// Load counts a server's sandboxes. Awake and Spare together stay within Capacity.
type Load struct {
	Capacity int `json:"capacity"`
	Awake    int `json:"awake"`
	Spare    int `json:"spare"`
	Queued   int `json:"queued"`
	Asleep   int `json:"asleep"`
}

// Learner is one row of the instructor's grid.
type Learner struct {
	Seat string `json:"seat"`
	Name string `json:"name"`
	// Link is their personal link, for one who has lost it.
	Link string `json:"link"`
	// Phase is starting, ready, down, asleep or queued.
	Phase Phase `json:"phase"`
	// Present is true while their page is open.
	Present bool `json:"present,omitempty"`
	// Hand is when they raised it.
	Hand time.Time `json:"hand,omitzero"`

	Lab      string   `json:"lab,omitempty"`
	LabPhase LabPhase `json:"labPhase"`
	// Step counts from 1, and began at Since. Hints are those used in the whole lab, with solutions.
	Step      int       `json:"step,omitempty"`
	Steps     int       `json:"steps,omitempty"`
	StepTitle string    `json:"stepTitle,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	Hints     int       `json:"hints,omitempty"`
	// Completed counts the labs that they have finished.
	Completed int      `json:"completed,omitempty"`
	Activity  Activity `json:"activity"`
}

// Activity is a sandbox's own account of itself, which its learner could falsify.
type Activity struct {
	// Error is the latest refusal or failure in its trace, or why it is down.
	Error   string    `json:"error,omitempty"`
	ErrorAt time.Time `json:"errorAt,omitzero"`
	// Faults are those in force, hidden ones too.
	Faults []string `json:"faults,omitempty"`
}

// Poll is the spread of a class's answers to one prediction.
type Poll struct {
	// ID is what an order to reveal names.
	ID       string       `json:"id"`
	Lab      string       `json:"lab"`
	Step     int          `json:"step"`
	Title    string       `json:"title"`
	Options  []PollOption `json:"options"`
	Revealed bool         `json:"revealed,omitempty"`
}

// PollOption is one answer. Right is set only once the poll is revealed, so that it can be projected.
type PollOption struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
	Right bool   `json:"right,omitempty"`
}

// OrderKind is what an instructor does to seats.
type OrderKind string

const (
	// OrderMove takes Lab. Free-play work is saved as a checkpoint first.
	OrderMove OrderKind = "move"
	// OrderBreak takes Fault, which may be hidden.
	OrderBreak OrderKind = "break"
	// OrderUnhide shows the hidden faults.
	OrderUnhide OrderKind = "unhide"
	// OrderHeal heals all faults.
	OrderHeal OrderKind = "heal"
	// OrderTell takes Text.
	OrderTell OrderKind = "tell"
	// OrderLowerHand lowers it.
	OrderLowerHand OrderKind = "lower-hand"
	// OrderReset gives a new cluster, and keeps files and progress.
	OrderReset OrderKind = "reset"
	// OrderRemove deletes seats, which must be named, and all that they hold.
	OrderRemove OrderKind = "remove"
	// OrderReveal takes Poll, and is for the whole class.
	OrderReveal OrderKind = "reveal"
	// OrderEnd deletes the class and all its data. Text must be its name.
	OrderEnd OrderKind = "end"
)

// Order is an instructor's action.
type Order struct {
	Class string    `json:"class"`
	Kind  OrderKind `json:"kind"`
	// Seats are those meant. None means every learner.
	Seats []string `json:"seats,omitempty"`
	Lab   string   `json:"lab,omitempty"`
	Fault *Fault   `json:"fault,omitempty"`
	Text  string   `json:"text,omitempty"`
	Poll  string   `json:"poll,omitempty"`
}

// Receipt says how an order went.
type Receipt struct {
	Done int `json:"done"`
	// Missed has a sentence for each seat that it did not reach.
	Missed []string `json:"missed,omitempty"`
}
