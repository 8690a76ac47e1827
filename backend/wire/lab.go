package wire

// Prose is a node of rendered Markdown. It is a tree, so that no text is ever read as HTML.
type Prose struct {
	Kind ProseKind `json:"kind"`
	// Text is that of a text, code, command, listing or output node.
	Text string `json:"text,omitempty"`
	// Target is where a link leads, or what a term, look, file or lab node names.
	Target string `json:"target,omitempty"`
	// Use says how a command is meant.
	Use      CommandUse `json:"use,omitempty"`
	Children []Prose    `json:"children,omitempty"`
}

// ProseKind is the kind of a node.
type ProseKind string

// Blocks, and from ProseText on what they hold.
const (
	ProseParagraph ProseKind = "paragraph"
	ProseHeading   ProseKind = "heading"
	ProseBullets   ProseKind = "bullets"
	ProseNumbers   ProseKind = "numbers"
	ProseItem      ProseKind = "item"
	ProseQuote     ProseKind = "quote"
	ProseTable     ProseKind = "table"
	ProseHeadRow   ProseKind = "head-row"
	ProseRow       ProseKind = "row"
	ProseCell      ProseKind = "cell"
	ProseCommand   ProseKind = "command"
	ProseListing   ProseKind = "listing"
	// ProseOutput is part of what the command before it prints, with … for what varies.
	ProseOutput   ProseKind = "output"
	ProseText     ProseKind = "text"
	ProseCode     ProseKind = "code"
	ProseEmphasis ProseKind = "emphasis"
	ProseStrong   ProseKind = "strong"
	ProseLink     ProseKind = "link"
	ProseTerm     ProseKind = "term"
	ProseLook     ProseKind = "look"
	// ProseFile names a file by its path in the terminal's home.
	ProseFile ProseKind = "file"
	ProseLab  ProseKind = "lab"
)

// CommandUse is how a lesson means a command.
type CommandUse string

const (
	// UseRun is a command to run.
	UseRun CommandUse = "run"
	// UseWatch runs until the learner stops it, and so wants a terminal of its own.
	UseWatch CommandUse = "watch"
	// UsePaste has a gap to fill, or is a wrong fix. It is never run by a click.
	UsePaste CommandUse = "paste"
)

// Catalogue is every lab, with the learner's progress.
type Catalogue struct {
	Tracks []Track `json:"tracks,omitempty"`
	// Next is the ID of the lab that is suggested, if any is left.
	Next string `json:"next,omitempty"`
	// Problems are the faulty lab files, each as FILE:LINE: CAUSE.
	Problems []string `json:"problems,omitempty"`
}

// Track is a series of labs.
type Track struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Summary string    `json:"summary"`
	Labs    []LabCard `json:"labs,omitempty"`
}

// LabCard is a lab in the catalogue.
type LabCard struct {
	ID      string `json:"id"`
	Track   string `json:"track"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	Minutes int    `json:"minutes"`
	Level   string `json:"level"`
	Steps   int    `json:"steps"`
	// Passed counts the steps passed in the latest attempt, which Started says there is.
	Passed  int  `json:"passed"`
	Started bool `json:"started,omitempty"`
	// Completed is true if any attempt was.
	Completed bool `json:"completed,omitempty"`
	// Unmet says why this machine cannot run it.
	Unmet string `json:"unmet,omitempty"`
}

// Term is an entry of the glossary.
type Term struct {
	ID    string  `json:"id"`
	Title string  `json:"title"`
	Text  []Prose `json:"text,omitempty"`
}

// LabStart asks for a lab. The answer is the request, with Ask set if nothing was done.
type LabStart struct {
	ID string `json:"id"`
	// Resume goes on with the latest attempt. If its cluster is gone, a new one is
	// taken through the solutions of the steps that were passed.
	Resume bool `json:"resume,omitempty"`
	// Seed draws one of a lab's cases. Zero draws at random.
	Seed int `json:"seed,omitempty"`
	// Ask says what starting would replace. Confirm is the learner's yes to it.
	Ask     string `json:"ask,omitempty"`
	Confirm bool   `json:"confirm,omitempty"`
}

// LabMove is the learner's move in a step.
type LabMove struct {
	// Step is its index, so that a click on a stale page changes no other.
	Step int `json:"step"`
	// Option is the index of an answer, and Place the answer in a diagnose step.
	Option int    `json:"option,omitempty"`
	Place  string `json:"place,omitempty"`
}

// LabPhase is where an attempt stands.
type LabPhase string

const (
	// LabFree means that no lab is open.
	LabFree LabPhase = "free"
	// LabPreparing lasts while the cluster or a step is being set up.
	LabPreparing LabPhase = "preparing"
	// LabActive means that the last of the steps is the learner's to work on, or has passed.
	LabActive LabPhase = "active"
	// LabComplete means that every step has passed.
	LabComplete LabPhase = "complete"
	// LabLost means that the lab's cluster is gone, or its set-up failed. It can be resumed.
	LabLost LabPhase = "lost"
)

// LabState is the open lab, as far as the learner may see it.
type LabState struct {
	Phase LabPhase `json:"phase"`
	// Doing says what is being prepared, or why the lab is lost.
	Doing string `json:"doing,omitempty"`
	// Notices say where the learner's earlier work was put.
	Notices   []string `json:"notices,omitempty"`
	Lab       *LabCard `json:"lab,omitempty"`
	Situation []Prose  `json:"situation,omitempty"`
	// Steps are those that have begun.
	Steps   []LabStep `json:"steps,omitempty"`
	Debrief []Prose   `json:"debrief,omitempty"`
	// Next is suggested once the lab is complete.
	Next *LabCard `json:"next,omitempty"`
	// Edition changes when the lab files are loaded again.
	Edition int `json:"edition"`
}

// StepKind is what a step asks for.
type StepKind string

// The kinds of step.
const (
	KindDo       StepKind = "do"
	KindPredict  StepKind = "predict"
	KindQuiz     StepKind = "quiz"
	KindDiagnose StepKind = "diagnose"
)

// LabStep is a step that has begun.
type LabStep struct {
	Title  string   `json:"title"`
	Kind   StepKind `json:"kind"`
	Text   []Prose  `json:"text,omitempty"`
	Look   []string `json:"look,omitempty"`
	Passed bool     `json:"passed,omitempty"`

	Checks []Verdict `json:"checks,omitempty"`
	// Retriable is true if a check depends on what has happened since the step began.
	Retriable bool `json:"retriable,omitempty"`
	// Options are the answers on offer. In a diagnose step they are only the places tried.
	Options []LabOption `json:"options,omitempty"`
	// Places are all that a diagnose step takes as an answer.
	Places []string `json:"places,omitempty"`
	// Reveals holds the indexes of the predictions that this step's passing has judged.
	Reveals []int `json:"reveals,omitempty"`

	// Hints are those asked for. MoreHelp is "hint" or "solution" while there is more.
	Hints    []Passage `json:"hints,omitempty"`
	MoreHelp string    `json:"moreHelp,omitempty"`
	Solution []Prose   `json:"solution,omitempty"`

	// These come once it has passed. Facts are about this learner's cluster.
	Why   []Prose   `json:"why,omitempty"`
	Facts []string  `json:"facts,omitempty"`
	Wrong []Passage `json:"wrong,omitempty"`
}

// Passage is a hint or a wrong fix.
type Passage struct {
	Title string  `json:"title,omitempty"`
	Text  []Prose `json:"text,omitempty"`
}

// LabOption is an answer.
type LabOption struct {
	Text   []Prose `json:"text,omitempty"`
	Place  string  `json:"place,omitempty"`
	Chosen bool    `json:"chosen,omitempty"`
	// Right and Why mean something only once it is Judged.
	Judged bool    `json:"judged,omitempty"`
	Right  bool    `json:"right,omitempty"`
	Why    []Prose `json:"why,omitempty"`
}

// CheckState is the standing of a check.
type CheckState string

const (
	// CheckPassed means that it holds.
	CheckPassed CheckState = "passed"
	// CheckNotYet means that it does not.
	CheckNotYet CheckState = "not-yet"
	// CheckUnknown means that it could not be checked.
	CheckUnknown CheckState = "unknown"
)

// Verdict is a check as it stands.
type Verdict struct {
	Says  string     `json:"says"`
	State CheckState `json:"state"`
	// Sees is what it sees instead, or why it could not be checked.
	Sees string `json:"sees,omitempty"`
}
