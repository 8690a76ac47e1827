package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/wire"
)

// Bounds on the lists of one answer.
const (
	childrenListed  = 100
	eventsListed    = 50
	revisionsListed = 1000
	ownersListed    = 8
)

// Object describes the object under a key as it was at a revision, or with zero as it
// was last. Failing that it takes the earliest that is kept. Its relatives and events
// are always the present ones.
func (in *Inspector) Object(key string, revision int64, around Surroundings) (wire.Inspected, error) {
	history := in.Archive.History(key)
	at := -1
	for i, v := range history {
		if v.Value != nil && (at < 0 || revision == 0 || v.Revision.Revision <= revision) {
			at = i
		}
	}
	if at < 0 {
		return wire.Inspected{}, fmt.Errorf("there is no object at %s", key)
	}
	object, _, err := stored.Decode(history[at].Value)
	if err != nil {
		return wire.Inspected{}, fmt.Errorf("%s cannot be shown: %w", key, err)
	}
	self := found{archive.Item{Key: key}, object}
	answer := wire.Inspected{
		Link: self.link(), Revision: history[at].Revision.Revision, Past: at < len(history)-1, Deleted: history[len(history)-1].Value == nil,
		Owners: in.owners(object), Events: in.events(object), Forgotten: max(0, history[0].Number-1) + int64(max(0, len(history)-revisionsListed)),
	}
	answer.Metadata, answer.Spec, answer.Status = sections(shown(object))
	answer.Children, answer.MoreChildren = in.children(self)
	for _, v := range slices.Backward(history[max(0, len(history)-revisionsListed):]) {
		answer.Revisions = append(answer.Revisions, v.Revision)
	}
	if isPod(object) {
		answer.Pod = in.pod(as[v1.Pod](object), answer, in.victims(string(object.GetUID())), around)
	}
	return answer, nil
}

// Difference shows what one revision changed.
func (in *Inspector) Difference(key string, revision int64) (wire.Difference, error) {
	history := in.Archive.History(key)
	for i, v := range slices.Backward(history) {
		if v.Revision.Revision != revision {
			continue
		}
		difference := wire.Difference{After: textOf(v.Value)}
		if i > 0 {
			difference.Before = textOf(history[i-1].Value)
		}
		difference.Note = noteOn(difference, i == 0 && v.Number != 1)
		return difference, nil
	}
	return wire.Difference{}, fmt.Errorf("revision %d of %s is not kept", revision, key)
}

func noteOn(difference wire.Difference, lacksBefore bool) string {
	switch {
	case difference.Before == difference.After:
		return "Only hidden parts changed: managedFields, or a Secret's values."
	case lacksBefore:
		return "The revision before it is not kept, so this is the whole object."
	}
	return ""
}

func (in *Inspector) owners(object *unstructured.Unstructured) []wire.Link {
	var links []wire.Link
	for object != nil && len(links) < ownersListed {
		references, namespace := object.GetOwnerReferences(), object.GetNamespace()
		object = nil
		for _, owner := range references {
			link := wire.Link{Object: wire.ObjectRef{Kind: owner.Kind, Namespace: namespace, Name: owner.Name, UID: string(owner.UID)}}
			f, ok := in.find(link.Object)
			if !ok {
				f, ok = in.find(wire.ObjectRef{Kind: owner.Kind, Name: owner.Name})
			}
			if ok && !f.Deleted && f.GetUID() == owner.UID {
				link, object = f.link(), cmp.Or(object, f.Unstructured)
			}
			links = append(links, link)
		}
	}
	return links
}

func (in *Inspector) children(parent found) (links []wire.Link, more int) {
	items := slices.DeleteFunc(in.mentioning(string(parent.GetUID()), false), func(item archive.Item) bool { return item.Key == parent.Key })
	// Decoding thousands of pods only to count them would be slow.
	listed := min(len(items), childrenListed)
	for _, f := range decodeAll(items[:listed]) {
		if slices.ContainsFunc(f.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.UID == parent.GetUID() }) {
			links = append(links, f.link())
		}
	}
	return links, len(items) - listed
}

// events lists the Event objects about an object, oldest first.
func (in *Inspector) events(object *unstructured.Unstructured) []wire.Remark {
	items := in.mentioning(string(object.GetUID()), true)
	if object.GetKind() == "Node" {
		// A kubelet gives its node's name in place of a UID.
		items = slices.DeleteFunc(in.mentioning(object.GetName(), true), func(item archive.Item) bool {
			return !strings.Contains(item.Key, "/"+object.GetName()+".")
		})
	}
	var remarks []wire.Remark
	// An Event's name ends in its time, so the last keys are the latest.
	for _, f := range decodeAll(items[max(0, len(items)-10*eventsListed):]) {
		e := as[v1.Event](f.Unstructured)
		if e.InvolvedObject.Kind != object.GetKind() || e.InvolvedObject.Name != object.GetName() {
			continue
		}
		remark := wire.Remark{
			Time: cmp.Or(e.LastTimestamp.Time, e.EventTime.Time), Warning: e.Type == v1.EventTypeWarning, Reason: e.Reason,
			From: cmp.Or(e.Source.Component, e.ReportingController), Message: e.Message, Count: max(1, int(e.Count)),
		}
		if e.Series != nil {
			remark.Time, remark.Count = e.Series.LastObservedTime.Time, int(e.Series.Count)
		}
		remarks = append(remarks, remark)
	}
	slices.SortStableFunc(remarks, func(a, b wire.Remark) int { return cmp.Compare(a.Time.Unix(), b.Time.Unix()) })
	return remarks[max(0, len(remarks)-eventsListed):]
}
