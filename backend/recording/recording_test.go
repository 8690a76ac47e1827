package recording

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/inspect"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// cluster stands for etcd and the taps, before a real archive and a real trace.
type cluster struct {
	Run
	t        *testing.T
	recorder *trace.Recorder
	revision int64
	numbers  map[string]int64
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, recorder: trace.NewRecorder(nil), numbers: map[string]int64{}}
	c.Log, c.Inspector = c.recorder.Log, inspect.New()
	c.Around.Held = func(wire.ObjectRef) (wire.Held, bool) { return wire.Held{}, false }
	return c
}

// put commits an object in YAML's flow style, any other text as it is, or with none a deletion.
func (c *cluster) put(key, text string) {
	value := []byte(text)
	if strings.HasPrefix(text, "{") {
		var err error
		if value, err = yaml.YAMLToJSON(value); err != nil {
			c.t.Fatal(err)
		}
	}
	key = archive.Prefix + key
	c.revision++
	if c.numbers[key]++; text == "" {
		c.numbers[key] = 0
	}
	c.Inspector.Archive.Commit(&mvccpb.KeyValue{Key: []byte(key), Value: value, ModRevision: c.revision, Version: c.numbers[key]}, text == "")
	c.recorder.Note(wire.Event{Stage: wire.StageStore, Store: &wire.Store{Key: key, Revision: c.revision}})
}

func object(kind, name, fields string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: default, uid: uid-%[2]s}, %s}`, kind, name, fields)
}

func (c *cluster) pack() (text string, objects map[string]wire.RecordedObject, end wire.RecordingEnd) {
	data, err := Pack(c.t.Context(), c.Run)
	if err != nil {
		c.t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		c.t.Fatal(err)
	}
	lines, err := io.ReadAll(unpacked)
	if err != nil || len(data) > wire.MaxRecording || len(lines) > wire.MaxUnpacked {
		c.t.Fatalf("%d bytes unpack to %d: %v", len(data), len(lines), err)
	}
	objects = map[string]wire.RecordedObject{}
	for line := range bytes.Lines(lines) {
		var part wire.RecordingPart
		if err := json.Unmarshal(line, &part); err != nil {
			c.t.Fatal(err)
		} else if part.Object != nil {
			objects[strings.TrimPrefix(part.Object.Key, archive.Prefix)] = *part.Object
		} else if part.End != nil {
			end = *part.End
		}
	}
	return string(lines), objects, end
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestNoSecretIsHeldWhereverItWent(t *testing.T) {
	c := newCluster(t)
	// YAML would fold this one over two lines.
	folded := strings.Repeat("canary words ", 12) + "canary"
	c.put("secrets/default/db", object("Secret", "db", `data: {a: `+b64("canary-old")+`}`))
	c.put("secrets/default/db", object("Secret", "db", `data: {a: `+b64(folded)+`, namespace: `+b64("default")+`}`))
	c.put("secrets/default/db", "")
	c.put("secrets/default/raw", `{kind: Other, metadata: {name: raw, annotations: {copy: canary-1}}, stringData: {a: canary-raw}, data: canary-2}`)
	c.put("secrets/default/sealed", "k8s:enc:aescbc:v1:key:canary")
	c.put("foreign", "canary bytes")
	c.put("configmaps/default/copy", `{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, annotations: {kubectl.kubernetes.io/last-applied-configuration: canary}},
		data: {a: canary-old, b: `+folded+`, c: canary-raw, d: `+b64("user:canary-old")+`, password: canary, own: canary-own, plain: kept in a ConfigMap}}`)
	c.Credentials, c.Paths = []string{"canary-own"}, map[string]string{"/home/canary": "~"}
	c.Status.Components = []wire.Component{{Message: "no manifest in /home/canary/x"}}
	c.Profiles = map[string]wire.Profile{"etcd-1": {Flags: []string{"--password=canary"}}}
	c.recorder.Note(wire.Event{Message: "denied: canary-old", Plugins: []wire.Plugin{{Patch: []wire.PatchOp{
		{Path: "/data/token", Value: "canary"}, {Path: "/data", Was: map[string]any{"a": "canary-old"}},
		{Path: "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration", Was: "canary"},
	}}}})

	// No search could find what these pods quote. Only the one without a Secret is let speak.
	quote := func(pod, message string) {
		c.recorder.Note(wire.Event{Object: &wire.ObjectRef{UID: "uid-" + pod}, Kubelet: &wire.Kubelet{Step: wire.StepStart}, Message: message + " in the trace"})
		c.put("events/default/"+pod+".1", object("Event", "e", `involvedObject: {kind: Pod, name: `+pod+`, uid: uid-`+pod+`}, reason: Failed, message: `+message+` in an Event`))
	}
	for pod, spec := range map[string]string{
		"env":    `containers: [{name: c, envFrom: [{secretRef: {name: sealed}}]}]`,
		"volume": `containers: [{name: c}], volumes: [{name: v, projected: {sources: [{secret: {name: sealed}}]}}]`,
		"plain":  `containers: [{name: c}]`,
	} {
		message := map[bool]string{true: "kept", false: "canary"}[pod == "plain"]
		c.put("pods/default/"+pod, strings.ReplaceAll(object("Pod", pod, `spec: {nodeName: node-1, `+spec+`}, status: {containerStatuses: [{name: c,
			state: {waiting: {reason: RunContainerError, message: # in a status}}, lastState: {terminated: {message: # as last words}}}]}`), "#", message))
		quote(pod, message)
	}
	quote("forgotten", "canary")
	c.put("nodes/node-1", `{apiVersion: v1, kind: Node, metadata: {name: node-1}}`)
	c.put("pods/default/env", "")
	c.put("pods/default/env", `{apiVersion: v1, kind: Pod, metadata: {name: env, uid: another}}`)
	c.recorder.Note(wire.Event{Object: &wire.ObjectRef{UID: "uid-env"}, Kubelet: &wire.Kubelet{Step: wire.StepCreate}, Message: `secret "absent" not found`})

	text, objects, _ := c.pack()
	for _, absent := range []string{"canary", b64("canary"), b64("user:canary-old")} {
		if i := strings.Index(text, absent); i >= 0 {
			t.Errorf("the recording holds %s", text[max(0, i-100):min(len(text), i+100)])
		}
	}
	for _, want := range []string{"kept in a ConfigMap", "kept in a status", "kept as last words", "kept in an Event", "kept in the trace", `secret \"absent\" not found`, "no manifest in ~/x", "encrypted at rest"} {
		if !strings.Contains(text, want) {
			t.Errorf("the recording lacks %q", want)
		}
	}
	if versions := objects["secrets/default/db"].Versions; len(versions) != 3 || !strings.Contains(versions[1].Text, "a: (withheld)") {
		t.Errorf("the Secret's history is %+v", versions)
	}
	if c.Status.Components[0].Message != "no manifest in /home/canary/x" {
		t.Error("the live status was changed")
	}
}

func TestARecordingSaysWhatTheInspectorDoes(t *testing.T) {
	c := newCluster(t)
	const key = "pods/default/p"
	// The trace does not name the owner. Only a link leads to it.
	c.put("replicationcontrollers/default/rc", object("ReplicationController", "rc", "spec: {replicas: 1}"))
	c.put("configmaps/default/unrelated", object("ConfigMap", "unrelated", "data: {}"))
	c.recorder = trace.NewRecorder(nil)
	c.Log, c.numbers[archive.Prefix+key] = c.recorder.Log, 4
	for _, spec := range []string{"{}", "{nodeName: node-1}", "{nodeName: node-1}"} {
		c.put(key, `{apiVersion: v1, kind: Pod, spec: `+spec+`, metadata: {name: p, namespace: default, uid: p, ownerReferences: [{kind: ReplicationController, name: rc, uid: uid-rc}]}}`)
	}
	_, objects, _ := c.pack()
	if len(objects) != 2 || len(objects[key].Versions) != 3 || len(objects["replicationcontrollers/default/rc"].Versions) != 1 {
		t.Fatalf("it holds %+v", objects)
	}
	for i, v := range objects[key].Versions {
		live, _ := c.Inspector.Object(archive.Prefix+key, v.Revision.Revision, c.Around)
		difference, _ := c.Inspector.Difference(archive.Prefix+key, v.Revision.Revision)
		if v.Seen.Revisions, v.Seen.Forgotten = live.Revisions, objects[key].Forgotten; i > 0 {
			v.Seen.Owners = live.Owners
		}
		if !reflect.DeepEqual(*v.Seen, live) || v.Text != difference.After || v.Note != difference.Note {
			t.Errorf("the recording has\n%+v %+v, and the inspector\n%+v %+v", v, v.Seen, live, difference)
		}
	}
}

func TestARunThatIsTooLargeLosesItsOldest(t *testing.T) {
	c := newCluster(t)
	// It compresses by half, and the redactor is soon done with it.
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	for i := range noise {
		noise[i] = "!#$%()*;=?@[]^`|~"[noise[i]%17]
	}
	same := string(noise)
	for range 20 {
		c.recorder.Note(wire.Event{Message: same})
	}
	for i := range 12 {
		c.put(fmt.Sprint("configmaps/default/c", i), object("ConfigMap", "c", `data: {a: "`+same+`"}`))
	}
	_, objects, end := c.pack()
	_, hasOldest := objects["configmaps/default/c0"]
	if _, hasNewest := objects["configmaps/default/c11"]; hasOldest || !hasNewest || len(end.Omitted) != 2 {
		t.Errorf("it holds %d objects, and omits %q", len(objects), end.Omitted)
	}
}
