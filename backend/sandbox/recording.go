package sandbox

import (
	"io/fs"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/recording"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// maxKeyFile is far above the size of any private key.
const maxKeyFile = 64 << 10

// serveRecording answers with the whole of a recording's data, or with an error.
func (s *sandbox) serveRecording(w http.ResponseWriter, r *http.Request) {
	data, err := s.record(r)
	if err != nil {
		stream.Fail(w, http.StatusInternalServerError, "cannot make the recording: %v", err)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = w.Write(data)
}

func (s *sandbox) record(r *http.Request) ([]byte, error) {
	s.recording.Lock()
	defer s.recording.Unlock()
	status := s.status(r.Context())
	s.recorder.Settle(r.Context())
	return recording.Pack(r.Context(), recording.Run{
		Log: s.recorder.Log, Inspector: s.inspector, Around: s.surroundings(status), Status: status,
		Profiles: s.profiles(status), Credentials: s.credentials(), Paths: s.localPaths(),
	})
}

// profiles has one for each card of the picture. A node that has been removed has the kubelet's.
func (s *sandbox) profiles(status wire.Status) map[string]wire.Profile {
	names := append(s.fleet.names(), wire.AnyKubelet, wire.ComponentClient, wire.ComponentCloud, wire.ComponentNetwork)
	for _, c := range status.Components {
		names = append(names, c.Name)
	}
	profiles := map[string]wire.Profile{}
	for _, name := range names {
		if profile, err := s.profile(name); err == nil {
			profiles[name] = profile
		}
	}
	return profiles
}

// credentials returns the sandbox's own, which are found even when they are quoted in part.
func (s *sandbox) credentials() []string {
	all := []string{s.proxySecret}
	_ = filepath.WalkDir(filepath.Join(s.plane.Dir, "pki"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(file) != ".key" {
			return nil //nolint:nilerr // the learner may have done anything to these files
		}
		if info, err := entry.Info(); err == nil && info.Size() <= maxKeyFile {
			key, _ := os.ReadFile(file)
			all = append(all, string(key))
		}
		return nil
	})
	return all
}

// localPaths maps the paths that would tell of the user's machine to what stands in for them.
func (s *sandbox) localPaths() map[string]string {
	program, _ := os.Executable()
	named := map[string]string{
		s.plane.Dir: "$CLUSTER", filepath.Dir(s.Dir): "$PLAYGROUND_DATA", s.RunDir: "$RUN",
		program: "playground", s.DockerHost: "$DOCKER_HOST", strings.TrimPrefix(s.DockerHost, "unix://"): "$DOCKER_HOST",
	}
	if me, err := user.Current(); err == nil {
		named[me.HomeDir] = "~"
	}
	paths := map[string]string{}
	for path, name := range named {
		resolved, _ := filepath.EvalSymlinks(path)
		for _, path := range []string{path, resolved} {
			// One such as /data tells nothing, and is part of many others.
			if strings.Count(path, "/") > 1 {
				paths[path] = name
			}
		}
	}
	return paths
}
