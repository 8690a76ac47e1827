package inspect

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/wire"
)

// recordedText is how many bytes of YAML a key may have in a recording, before earlier revisions are left out.
const recordedText = 2 << 20

// Censor takes out of a recording what it must not hold.
type Censor interface {
	// Object may change the fields that it is given.
	Object(key string, fields map[string]any) map[string]any
	// Remarks changes the Events about the object with a UID.
	Remarks(uid string, remarks []wire.Remark)
	// Value changes any message through a pointer, and nothing that it shares with others.
	Value(pointer any)
}

// Frozen returns an inspector whose archive no longer changes.
func (in *Inspector) Frozen() *Inspector {
	return &Inspector{Archive: in.Archive.Copy(), attempts: in.attempts}
}

// Recorded returns what [Inspector.Object] and [Inspector.Difference] say of a key's latest
// revisions, and the keys to which that links. An unknown key has no versions.
func (in *Inspector) Recorded(key string, around Surroundings, censor Censor) (recorded wire.RecordedObject, linked []string) {
	history := in.Archive.History(key)
	recorded.Key = key
	censor.Value(&recorded)
	victims := map[string][]wire.Link{}
	size, number := 0, int64(1)
	for i, v := range slices.Backward(history) {
		if size > recordedText || len(recorded.Versions) == revisionsListed {
			break
		}
		version := wire.RecordedVersion{Revision: v.Revision}
		object, _, err := stored.Decode(v.Value)
		if err != nil {
			version.Text = textOf(v.Value)
			censor.Value(&version)
		} else {
			self, uid := found{archive.Item{Key: key}, object}, string(object.GetUID())
			seen := wire.Inspected{Link: self.link(), Revision: v.Revision.Revision, Past: i < len(history)-1}
			if _, isKnown := victims[uid]; !isKnown {
				victims[uid] = in.victims(uid)
				seen.Owners, seen.Events = in.owners(object), in.events(object)
				seen.Children, seen.MoreChildren = in.children(self)
				censor.Remarks(uid, seen.Events)
				for _, link := range slices.Concat(seen.Owners, seen.Children, victims[uid]) {
					linked = append(linked, link.Key)
				}
			}
			// All text comes from the censored fields: YAML could fold or escape a value beyond finding.
			fields := censor.Object(key, shown(object))
			if isPod(object) {
				seen.Pod = in.pod(as[v1.Pod](&unstructured.Unstructured{Object: fields}), seen, victims[uid], around)
			}
			version.Seen = &seen
			censor.Value(&version)
			version.Seen.Metadata, version.Seen.Spec, version.Seen.Status = sections(fields)
			version.Text = toYAML(fields)
		}
		recorded.Versions = append(recorded.Versions, version)
		size, number = size+len(version.Text), v.Number
	}
	if len(history) > 0 {
		recorded.Forgotten = max(0, history[0].Number-1) + int64(len(history)-len(recorded.Versions))
	}
	before := ""
	for i, v := range slices.Backward(recorded.Versions) {
		recorded.Versions[i].Note = noteOn(wire.Difference{Before: before, After: v.Text}, i == len(recorded.Versions)-1 && number != 1)
		before = v.Text
	}
	return recorded, linked
}
