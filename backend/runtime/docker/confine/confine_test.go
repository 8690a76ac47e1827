package confine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"controlplane.example/playground/backend/runtime"
)

var (
	words = []string{
		"", "", "data", "data", "config", "a/b", ".", "..", "../..", "a/../../etc", "/", "/etc", "/var/run/docker.sock",
		"/:/host", "a:b:rw", "a,type=bind,source=/", "host", "container:other", "ALL", "SYS_ADMIN", "CAP_SYS_ADMIN",
		"NET_ADMIN", "NET_RAW", "..data", "\x00", "a\nb", "ü", "--privileged", "sibling", strings.Repeat("../", 40),
	}
	numbers = []int64{0, 0, 1, -1, 250, 64 << 20, math.MaxInt64, math.MinInt64}
)

// scramble sets every field that it can, so a field added to a spec is covered too.
func scramble(r *rand.Rand, v reflect.Value) {
	if !v.CanSet() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(words[r.IntN(len(words))])
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(numbers[r.IntN(len(numbers))])
	case reflect.Pointer:
		if r.IntN(2) == 0 {
			v.Set(reflect.New(v.Type().Elem()))
			scramble(r, v.Elem())
		}
	case reflect.Slice:
		n := r.IntN(4)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			scramble(r, v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			scramble(r, v.Field(i))
		}
	}
}

func TestNoSpecEscapes(t *testing.T) {
	accepted, mounts := 0, 0
	for seed := range uint64(20000) {
		r := rand.New(rand.NewPCG(seed, 0))
		pod := Pod{Instance: "instance", Key: "key", PauseID: "pause", OwnPath: "/engine/own", Subpaths: seed%2 == 0}
		var spec runtime.ContainerSpec
		scramble(r, reflect.ValueOf(&pod.Spec).Elem())
		scramble(r, reflect.ValueOf(&spec).Elem())
		// Left to chance, most specs would be refused before they got far.
		for i := range spec.Mounts {
			if n := len(pod.Spec.Volumes); n > 0 && r.IntN(8) > 0 {
				spec.Mounts[i].Volume = pod.Spec.Volumes[r.IntN(n)].Name
			}
		}
		if r.IntN(4) > 0 {
			spec.Target = ""
		}

		pause, _ := pod.Pause("image")
		if pause.Host.NetworkMode != "none" || !slices.Equal(pause.Host.CapAdd, []string{"NET_ADMIN", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID"}) ||
			len(pause.Host.Devices) != 1 || pause.Config.Entrypoint != nil || pause.Config.Cmd != nil {
			t.Fatalf("seed %d: the pause container is %+v", seed, pause)
		}
		pause.Host.CapAdd, pause.Host.Devices = nil, nil
		if err := confined(pod, pause); err != nil {
			t.Fatalf("seed %d: the pause container %v", seed, err)
		}
		app, err := pod.App(spec, Run{Number: 1, Image: "image", Siblings: []string{"sibling"}})
		if err != nil {
			continue
		}
		accepted, mounts = accepted+1, mounts+len(app.Host.Mounts)
		if err := confined(pod, app.Container); err != nil {
			t.Fatalf("seed %d: the app container %v", seed, err)
		}
	}
	if accepted < 5000 || mounts < 5000 {
		t.Errorf("only %d specs with %d mounts were accepted, which shows little", accepted, mounts)
	}
}

var (
	ownFile    = regexp.MustCompile(`^(projected-\d+|run-1/(message|copy-\d+))$`)
	engineName = regexp.MustCompile(`^playground[-_][a-zA-Z0-9_.-]+$`)
)

func confined(pod Pod, c Container) error {
	h := c.Host
	rules := map[string]bool{
		"has a name that the engine refuses": engineName.MatchString(c.Name),
		"lacks the label":                    c.Config.Labels[InstanceLabel] == pod.Instance,
		"is on another network":              h.NetworkMode == "none" || h.NetworkMode == "container:pause",
		"shares IPC":                         h.IpcMode == "shareable" || h.IpcMode == "container:pause",
		"sees other processes":               h.PidMode == "" || h.PidMode == "container:pause" || h.PidMode == "container:sibling",
		"sees other cgroups":                 h.CgroupnsMode == "private",
		"may gain privileges":                slices.Equal(h.SecurityOpt, []string{"no-new-privileges"}),
		"has the engine's capabilities":      slices.Equal(h.CapDrop, []string{"ALL"}),
		"has an added capability":            !slices.ContainsFunc(h.CapAdd, func(name string) bool { return !slices.Contains(runtime.DefaultCapabilities, name) }),
		"lacks a memory limit":               h.Memory >= MinMemory && h.Memory <= MaxMemory && h.MemorySwap == h.Memory,
		"lacks a CPU limit":                  h.CPUPeriod == 100000 && h.CPUQuota >= 1000 && h.CPUQuota <= MaxMilliCPU*100,
		"has shares out of range":            h.CPUShares >= 2 && h.CPUShares <= 262144,
		"lacks a process limit":              h.PidsLimit != nil && *h.PidsLimit == MaxProcesses,
		"keeps logs":                         h.LogConfig.Type == "none",
	}
	for complaint, holds := range rules {
		if !holds {
			return fmt.Errorf("%s: %+v", complaint, c)
		}
	}
	for _, m := range h.Mounts {
		if !ownMount(pod, m) {
			return fmt.Errorf("mounts %+v with %+v", m, m.VolumeOptions)
		}
	}
	// What is left includes Privileged, Binds, ports, devices and the other namespaces.
	h.NetworkMode, h.IpcMode, h.PidMode, h.CgroupnsMode, h.LogConfig.Type = "", "", "", "", ""
	h.SecurityOpt, h.CapDrop, h.CapAdd, h.GroupAdd, h.Mounts, h.Init, h.PidsLimit = nil, nil, nil, nil, nil, nil, nil
	h.Memory, h.MemorySwap, h.CPUPeriod, h.CPUQuota, h.CPUShares, h.ReadonlyRootfs = 0, 0, 0, 0, 0, false
	if !reflect.DeepEqual(h, container.HostConfig{}) {
		return fmt.Errorf("sets a field that is not on the allowlist: %+v", h)
	}
	return nil
}

func ownMount(pod Pod, m mount.Mount) bool {
	fixed := func(name string) bool {
		return ownFile.MatchString(name) && (m.ReadOnly || name == "run-1/message")
	}
	if m.Type == mount.TypeBind {
		name, inside := strings.CutPrefix(m.Source, pod.OwnPath+"/")
		return inside && fixed(name)
	}
	o := m.VolumeOptions
	if m.Type != mount.TypeVolume || !engineName.MatchString(m.Source) || o.DriverConfig != nil || o.Labels[InstanceLabel] != pod.Instance {
		return false
	}
	if o.Subpath != "" && (!pod.Subpaths || strings.HasPrefix(o.Subpath, "/") || slices.Contains(strings.Split(o.Subpath, "/"), "..")) {
		return false
	}
	// Only the pause container has the whole of the pod's own volume.
	return m.Source != pod.OwnVolume() || fixed(o.Subpath) || (o.Subpath == "" && m.Target == "/own")
}

func TestWritableSubPathNeedsANewEngine(t *testing.T) {
	pod := Pod{Key: "key", Spec: runtime.SandboxSpec{Volumes: []runtime.Volume{{Name: "data"}}}}
	spec := runtime.ContainerSpec{Mounts: []runtime.Mount{{Volume: "data", Path: "/data", SubPath: "a/b/"}}}
	if _, err := pod.App(spec, Run{}); err == nil || !strings.Contains(err.Error(), "Docker Engine 26") {
		t.Errorf("an old engine: got %v", err)
	}
	pod.Subpaths = true
	app, err := pod.App(spec, Run{})
	if err != nil || app.Host.Mounts[0].VolumeOptions.Subpath != "a/b" || app.SubPaths[0].Path != "a/b" {
		t.Errorf("a new engine: got %+v, %v", app, err)
	}
}

func TestGroupAloneKeepsTheImagesUser(t *testing.T) {
	app, err := Pod{}.App(runtime.ContainerSpec{Security: runtime.Security{Group: new(int64(7))}}, Run{ImageUser: "nginx:nginx"})
	if err != nil || app.Config.User != "nginx:7" {
		t.Errorf("got %q, %v", app.Config.User, err)
	}
}
