// Package lab reads labs: folders of Markdown and YAML, in the format of
// docs/authoring.md. What it returns is valid, and must not be changed.
package lab

import (
	"regexp"
	"slices"

	"controlplane.example/playground/backend/wire"
)

// Lab is a lab, whose Lessons are its cases, or its only lesson.
type Lab struct {
	wire.LabCard
	Order    int
	Topology wire.Topology
	Needs    []string
	Setup    Setup
	Let      map[string]string
	// Files are all of the folder but its lessons, and Handouts those for the learner.
	Files, Handouts []wire.SiteFile
	Lessons         []*Lesson
}

// Draw returns the lesson that a seed picks. Seeds from 1 take the cases in order.
func (l *Lab) Draw(seed int) *Lesson {
	count := len(l.Lessons)
	return l.Lessons[((seed-1)%count+count)%count]
}

// Lesson is one way through a lab.
type Lesson struct {
	// Case is empty in a lab without cases.
	Case               string
	Situation, Debrief Passage
	Steps              []*Step
}

// Setup prepares a lab or a step.
type Setup struct {
	Script string
	Faults []wire.Fault
}

// IsEmpty reports whether there is nothing to do.
func (s Setup) IsEmpty() bool { return s.Script == "" && len(s.Faults) == 0 }

// Step is one thing that a lesson asks.
type Step struct {
	Passage
	Kind     wire.StepKind
	Look     []string
	Setup    Setup
	Remember map[string]string
	Checks   []wire.Check
	Options  []Option
	Facts    []Fact
	Hints    []Passage
	Solution Passage
	Why      Passage
	Wrong    []Passage
	// Retriable is true if a check depends on what has happened since the step began.
	Retriable bool
}

// Reveals reports whether passing the step judges the predictions before it.
func (s *Step) Reveals() bool { return s.Kind == wire.KindDo || s.Kind == wire.KindDiagnose }

// Passage is a part of a lesson.
type Passage struct {
	Title string
	// At is where it begins, as FILE:LINE.
	At       string
	Text     []wire.Prose
	Commands []Command
}

// Option is an answer. If Condition is set, it decides in place of Right.
type Option struct {
	Text      []wire.Prose
	Place     string
	Right     bool
	Condition string
	// Holes are the expressions whose values Why takes.
	Holes []string
	why   []wire.Prose
}

// Fact is a sentence with holes, which is told if Condition is empty or true.
type Fact struct{ Says, Condition, At string }

// Track is a series of labs.
type Track struct{ ID, Title, Summary string }

// otherTrack takes every lab that names none of the others.
const otherTrack = "more"

// Tracks are in the order in which they are taught.
var Tracks = []Track{
	{"apply", "One apply", "What happens between kubectl and a pod that answers."},
	{"front-door", "The front door", "How the API server decides who gets in, and with what."},
	{"etcd", "etcd", "Where the cluster's state lives, and how to get it back."},
	{"pending", "Pending pods", "How the scheduler chooses, and why it sometimes cannot."},
	{"nodes", "Nodes and traffic", "Kubelets, containers, and the path of a request."},
	{"outages", "Outages", "Whole components fail, and you are on call."},
	{otherTrack, "More labs", "Labs from your own folders."},
}

var (
	validID   = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}$`)
	validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	place     = regexp.MustCompile(`^(client|kube-apiserver|etcd|kube-scheduler|kube-controller-manager|cloud-controller-manager|network|(etcd|cp|node)-\d+)$`)
	objects   = regexp.MustCompile(`^[A-Z]\w*/[^/\s]*/[^/\s]*$`)
	sights    = []string{
		"waiting", "workloads", "authenticate", "flowcontrol", "authorize", "mutate", "validate", "admit",
		"waterfall", "keys", "raft", "signals", "timeline", "editor", "terminal", "step-mode",
	}
)

func isSight(target string) bool {
	return place.MatchString(target) || objects.MatchString(target) || slices.Contains(sights, target)
}
