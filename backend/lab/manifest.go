package lab

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"controlplane.example/playground/backend/wire"
)

const (
	manifestFile, lessonFile = "lab.yaml", "lesson.md"
	casesDir, handoutsDir    = "cases", "files"
)

var levels = []string{"beginner", "intermediate", "advanced"}

type manifest struct {
	Title, Summary, Track string
	Order                 int
	Minutes               field[int]
	Level                 field[string]
	Topology              struct {
		EtcdMembers     field[int] `yaml:"etcdMembers"`
		HighlyAvailable bool       `yaml:"highlyAvailable"`
	}
	Needs     []string
	setupKeys `yaml:",inline"`
	Let       map[string]field[string]
}

type setupKeys struct {
	Setup  field[string]
	Faults []struct {
		Name, Target string
		Hidden       bool
		Options      map[string]string
	}
}

func (r *reader) setup(start spot, keys setupKeys) Setup {
	setup := Setup{Script: keys.Setup.value}
	r.parseShell(start.within(keys.Setup.line), setup.Script)
	for _, f := range keys.Faults {
		if f.Name == "" {
			r.fault(start.within(1), "a fault has no name")
		}
		setup.Faults = append(setup.Faults, wire.Fault{Name: f.Name, Target: f.Target, Hidden: f.Hidden, Options: f.Options})
	}
	return setup
}

func (r *reader) lab(id string) *Lab {
	start := spot{path.Join(id, manifestFile), 0}
	if !validID.MatchString(id) {
		r.fault(start, "the folder's name is the lab's ID, and may hold only lower-case letters, digits and dashes")
	}
	var m manifest
	if text, ok := r.readText(start.file); !ok || !r.decode(text, start, &m) {
		return nil
	}
	lab := &Lab{
		LabCard: wire.LabCard{ID: id, Track: m.Track, Title: m.Title, Summary: strings.TrimSpace(m.Summary), Minutes: m.Minutes.value, Level: m.Level.value},
		Order:   m.Order, Needs: m.Needs, Setup: r.setup(start, m.setupKeys), Let: r.definitions(start, m.Let),
		Topology: wire.Topology{EtcdMembers: wire.UsualEtcdMembers, HighlyAvailable: m.Topology.HighlyAvailable},
	}
	if !slices.ContainsFunc(Tracks, func(t Track) bool { return t.ID == m.Track }) {
		lab.Track = otherTrack
	}
	if members := m.Topology.EtcdMembers; members.line != 0 {
		if lab.Topology.EtcdMembers = members.value; lab.Topology.Check() != nil {
			r.fault(start.within(members.line), "%v", lab.Topology.Check())
		}
	}
	if m.Title == "" || m.Summary == "" {
		r.fault(start, "a lab needs a title and a summary")
	}
	if lab.Minutes < 1 {
		r.fault(start.within(m.Minutes.line), "minutes must say how long the lab takes")
	}
	if !slices.Contains(levels, lab.Level) {
		r.fault(start.within(m.Level.line), "the level is one of %s", strings.Join(levels, ", "))
	}
	r.files(lab)
	r.lessons(lab)
	names := slices.Collect(maps.Keys(lab.Let))
	for _, lesson := range lab.Lessons {
		lab.Steps = max(lab.Steps, len(lesson.Steps))
		for _, step := range lesson.Steps {
			names = slices.AppendSeq(names, maps.Keys(step.Remember))
			step.Retriable = isRetriable(step, lab.Let)
		}
	}
	r.verify(names)
	return lab
}

func (r *reader) files(lab *Lab) {
	size := 0
	_ = fs.WalkDir(r.FS, lab.ID, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, lab.ID+"/")
		switch {
		case err != nil:
			r.fault(spot{file, 1}, "cannot read it: %v", err)
		case name == casesDir || strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || name == lessonFile || name == manifestFile || strings.HasPrefix(entry.Name(), "."):
		default:
			data, _ := r.read(file)
			if size += len(data); size > maxFolder || len(lab.Files) == maxFiles {
				r.fault(spot{file, 1}, "a lab may have %d files and %d MiB", maxFiles, maxFolder>>20)
				return fs.SkipAll
			}
			lab.Files = append(lab.Files, wire.SiteFile{Path: name, Data: data})
			if handout, ok := strings.CutPrefix(name, handoutsDir+"/"); ok {
				lab.Handouts = append(lab.Handouts, wire.SiteFile{Path: handout, Data: data})
			}
		}
		return nil
	})
}
