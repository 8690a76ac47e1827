package broker

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

func frame(kind call.Kind, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(data))), data...)
}

func muxFrame(kind byte, flags uint16, stream, length uint32, body ...byte) []byte {
	header := binary.BigEndian.AppendUint16([]byte{0, kind}, flags)
	return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(header, stream), length), body...)
}

// opens is a new yamux stream that begins with some bytes.
func opens(stream uint32, data []byte) []byte {
	return muxFrame(0, 1, stream, uint32(len(data)), data...)
}

// failOnPanic fails a test if the broker recovers from one. It changes the default logger.
func failOnPanic(t *testing.T) {
	was := slog.Default()
	t.Cleanup(func() { slog.SetDefault(was) })
	slog.SetDefault(slog.New(slog.NewTextHandler(writerFunc(func(line []byte) (int, error) {
		if bytes.Contains(line, []byte("panic")) {
			t.Errorf("%s", line)
		}
		return len(line), nil
	}), nil)))
}

func await(t *testing.T, what string, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatalf("still waiting for %s", what)
	}
}

func TestABrokenStreamCostsOnlyItsSandbox(t *testing.T) {
	failOnPanic(t)
	b, _ := newBroker(t, DefaultLimits)
	neighbour := newTenant(t, b, "neighbour")
	working := neighbour.start(neighbour.pod(), idle())
	for name, data := range map[string][]byte{
		"text":                     []byte("GET / HTTP/1.1\r\n\r\n"),
		"a ping":                   muxFrame(2, 1, 0, 7),
		"4 GiB for no stream":      muxFrame(0, 0, 9, 1<<32-1),
		"one stream opened twice":  slices.Concat(opens(1, nil), opens(1, nil)),
		"a frame of 4 GiB":         opens(1, []byte{0, 255, 255, 255, 255}),
		"a frame just too long":    opens(1, frame(0, make([]byte, call.MaxFrame+1))),
		"no request first":         opens(1, frame(call.Data, []byte("{}"))),
		"a request that is no map": opens(1, frame(0, bytes.Repeat([]byte("["), call.MaxFrame))),
		"a network of its own":     opens(1, frame(0, []byte(`{"Op": "run-pod", "Pod": {"Network": {}}}`))),
	} {
		stream, served := serve(t, b, "one")
		go func() { _, _ = io.Copy(io.Discard, stream) }()
		_, _ = stream.Write(data)
		await(t, "the end of a stream with "+name, served)
	}
	neighbour.prints(working, "echo well", "well\n")
}

func TestAFloodOfCallsIsTurnedAway(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits)
	stream, _ := serve(t, b, "one")
	const flood, accepted, reset = 3000, 2, 8
	var flags [reset + 1]atomic.Int64
	go func() {
		for header := make([]byte, 12); ; flags[header[3]&(accepted|reset)].Add(1) {
			if _, err := io.ReadFull(stream, header); err != nil {
				return
			}
		}
	}()
	for i := range uint32(flood) {
		_, err := stream.Write(opens(2*i+1, nil))
		must(t, err)
	}
	const most = call.MaxConnections + call.MaxOthers
	eventually(t, func() error { return need(flags[reset].Load() >= flood-most-32, "%d are reset", flags[reset].Load()) })
	if open := flags[accepted].Load(); open > most {
		t.Errorf("%d calls are open", open)
	}
	neighbour := newTenant(t, b, "neighbour")
	neighbour.prints(neighbour.start(neighbour.pod(), idle()), "echo well", "well\n")
}

// spoil replaces about one value in twelve with one of its type that is out of place.
func spoil(random *rand.Rand, value any) any {
	pick := func(values ...any) any {
		if random.IntN(12) > 0 {
			return value
		}
		return values[random.IntN(len(values))]
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = spoil(random, value[key])
		}
		return pick(value, nil)
	case []any:
		for i := range value {
			value[i] = spoil(random, value[i])
		}
		return pick(nil, slices.Repeat(value, 2), slices.Repeat(value, 100), []any{nil})
	case string:
		return pick("", ".", "/", "..", "../../a", "\x00", "\xff", "%s", "::1", "0.0.0.0", value+"/", strings.Repeat("a/", 3000))
	case float64:
		return pick(0, -1, 65536, 1<<31-1, -1<<63, 1<<63-1)
	case bool:
		return pick(!value)
	}
	return value
}

func TestSpoiledRequestsLeaveNothingBehind(t *testing.T) {
	failOnPanic(t)
	b, _ := newBroker(t, DefaultLimits)
	neighbour := newTenant(t, b, "neighbour")
	working := neighbour.start(neighbour.pod(), idle())
	outcomes := map[string]int{}
	for seed := range uint64(12) {
		spoiledSession(t, b, seed, outcomes)
	}
	neighbour.prints(working, "echo well", "well\n")
	for _, op := range []call.Op{call.RunPod, call.CreateContainer, call.WriteVolume, call.Exec, call.Dial, call.Image} {
		if outcomes[fmt.Sprint(op, true)] == 0 || outcomes[fmt.Sprint(op, false)] == 0 {
			t.Errorf("%s was not both accepted and refused: %v", op, outcomes)
		}
	}
}

func spoiledSession(t *testing.T, b *Broker, seed uint64, outcomes map[string]int) {
	random, seat := rand.New(rand.NewPCG(seed, 7)), fmt.Sprint("seed", seed)
	stream, served := serve(t, b, seat)
	config := yamux.DefaultConfig()
	config.LogOutput, config.EnableKeepAlive, config.ConnectionWriteTimeout = io.Discard, false, patience
	mux, err := yamux.Client(stream, config)
	must(t, err)
	send := func(request any, more ...[]byte) (first call.Answer, _ error) {
		text, _ := json.Marshal(request)
		c, err := mux.Open()
		if err != nil {
			return first, err
		}
		_ = c.SetDeadline(time.Now().Add(patience))
		_, _ = c.Write(append(frame(0, text), slices.Concat(more...)...))
		for header := make([]byte, 5); ; {
			if _, err := io.ReadFull(c, header); err != nil {
				return first, err
			}
			data, _ := io.ReadAll(io.LimitReader(c, int64(binary.BigEndian.Uint32(header[1:]))))
			if call.Kind(header[0]) == call.Answered {
				return call.Frame{Data: data}.Answer()
			}
		}
	}

	pod := podSpec(runtime.Volume{Name: "config", Projected: true}, runtime.Volume{Name: "data", Store: "disk"})
	pod.Network, pod.FSGroup = nil, new(int64(1))
	container := runtime.ContainerSpec{
		Name: "app", Image: "nginx", Env: []string{"A=b"}, Resources: runtime.Resources{MemoryLimit: 1 << 26},
		Mounts: []runtime.Mount{{Volume: "config", Path: "/config", SubPath: "a"}, {Volume: "data", Path: "/data"}},
	}
	p, err := send(call.Request{Op: call.RunPod, Node: "node-1", Pod: pod})
	must(t, err)
	c, err := send(call.Request{Op: call.CreateContainer, ID: p.ID, Container: container}, frame(call.Start, nil))
	must(t, err)
	s := b.seat(seat).session.Load()
	requests := []call.Request{
		{Op: call.RunPod, Node: "node-1", Pod: pod}, {Op: call.CreateContainer, ID: p.ID, Container: container},
		{Op: call.WriteVolume, ID: p.ID, Name: "config", Files: []call.File{{Path: "a/b", Mode: 0o644}}},
		{Op: call.Exec, ID: c.ID, Command: []string{"true"}, Stdin: true, TTY: true}, {Op: call.Usage, ID: c.ID},
		{Op: call.Dial, ID: p.ID, Protocol: runtime.TCP, Peer: netip.MustParseAddr("10.244.2.9"), Port: 80},
		{Op: call.Image, Node: "node-1", Name: "nginx"}, {Op: call.Pull, Node: "node-1", Name: "nginx"},
		{Op: call.RemoveStore, Name: "disk"}, {Op: call.Ping, ID: p.ID},
	}
	for i := 0; i < 60 && !mux.IsClosed(); i++ {
		request := requests[random.IntN(len(requests))]
		var tree any
		text, _ := json.Marshal(request)
		must(t, json.Unmarshal(text, &tree))
		var noise [][]byte
		for range random.IntN(6) {
			noise = append(noise, frame(call.Kind(random.IntN(int(call.Kill)+3)), []byte(`{"Width": 0}`)[:random.IntN(13)]))
		}
		if request.Op == call.WriteVolume {
			// A file whose size was spoiled must not wait for its content.
			noise = append(noise, frame(call.Data, make([]byte, 1<<16)))
		}
		_, err := send(spoil(random, tree), noise...)
		outcomes[fmt.Sprint(request.Op, err == nil)]++
	}
	must(t, mux.Close())
	await(t, fmt.Sprint("the end of seed ", seed), served)
	for _, held := range []*budget{s.podCount, s.containerCount, s.memory, s.cpu, s.projected} {
		if held.used != 0 {
			t.Errorf("seed %d left %d of %q", seed, held.used, held.refusal)
		}
	}
	must(t, b.Wipe(context.Background(), seat))
}
