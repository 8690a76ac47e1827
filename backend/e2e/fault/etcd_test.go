package fault

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/storage/wal"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func TestEtcdFaults(t *testing.T) {
	t.Parallel()
	p := plane{testbed.Start(t), t}
	p.Apply(t, "default", testbed.WebApp)
	p.AwaitReplicas(t, "default", 3)
	members := p.raftMembers()
	at := func(member string) string { return "etcdctl --endpoints " + members[member].ClientURLs[0] + " " }

	p.step("move-leader", func(t *testing.T, p plane) {
		next := map[string]string{"etcd-1": "etcd-2", "etcd-2": "etcd-3", "etcd-3": "etcd-1"}[p.leader()]
		if p.do("break move-leader " + next); p.leader() != next {
			t.Errorf("%s does not lead", next)
		}
		p.refuses("break move-leader "+next, "the leader already")
	})

	p.step("compact", func(_ *testing.T, p plane) {
		p.do("etcdctl get /registry --rev 2")
		p.do("break compact")
		p.comesToRefuse("etcdctl get /registry --rev 2", "required revision has been compacted")
		p.comesToTakeWrites()
	})

	p.step("delay holds the links that are open", func(t *testing.T, p plane) {
		leader := p.leader()
		p.do("break delay etcd --delay 150ms")
		testbed.Eventually(t, func() error {
			began := time.Now()
			err := p.write("delayed")
			if err == nil && time.Since(began) < 300*time.Millisecond {
				t.Errorf("a write crossed the links twice in %s", time.Since(began))
			}
			return err
		})
		p.do("heal delay etcd")
		testbed.Eventually(t, func() error {
			began := time.Now()
			if err := p.write("prompt"); err != nil || time.Since(began) >= 300*time.Millisecond {
				return fmt.Errorf("with %s leading, a write took %s: %w", leader, time.Since(began), err)
			}
			return nil
		})
	})

	p.step("slow-disk moves etcd's own histogram", func(t *testing.T, p plane) {
		if runtime.GOOS != "linux" {
			p.refuses("break slow-disk etcd-2", "needs Linux")
			return
		}
		const fsync = "etcd_disk_wal_fsync_duration_seconds"
		quick := func(member string) float64 { return p.etcdMetric(members[member], fsync+`_bucket{le="0.256"}`) }
		grows := func(what string, value func() float64, by float64) {
			t.Helper()
			before := value()
			testbed.Eventually(t, func() error {
				if err := p.write("sync"); value() < before+by {
					return fmt.Errorf("%s stay at %v: %w", what, before, err)
				}
				return nil
			})
		}
		all := func() float64 { return p.etcdMetric(members["etcd-2"], fsync+"_count") }
		p.do("break slow-disk etcd-2 --delay 300ms")
		// One may have been under way.
		grows("fsyncs", all, 1)
		before := quick("etcd-2")
		if grows("fsyncs", all, 3); quick("etcd-2") != before {
			t.Error("an fsync of etcd-2 took less than its delay")
		}
		grows("another member's quick fsyncs", func() float64 { return quick("etcd-1") }, 1)
		p.do("heal slow-disk etcd-2")
		grows("quick fsyncs", func() float64 { return quick("etcd-2") }, 3)
	})

	p.step("an isolated leader is replaced, and catches up", func(_ *testing.T, p plane) {
		old := p.leader()
		p.do("break isolate " + old)
		p.comesToPrint(at(p.leader(old))+"put cut yes", "OK")
		p.refuses(at(old)+"get cut --command-timeout 1s", "deadline exceeded")
		if stale := p.do(at(old) + "get cut --consistency s"); stale != "" {
			p.t.Errorf("the isolated member has %q", stale)
		}
		p.do("heal isolate " + old)
		p.comesToPrint(at(old)+"get cut", "yes")
	})

	p.step("only the majority of a partition goes on", func(_ *testing.T, p plane) {
		p.do("break partition etcd --groups etcd-3")
		p.do("break isolate etcd-3")
		p.do("heal isolate etcd-3")
		p.comesToPrint(at("etcd-1")+"put split yes", "OK")
		p.refuses(at("etcd-3")+"get split --command-timeout 1s", "deadline exceeded")
		p.do("heal partition")
		p.comesToPrint(at("etcd-3")+"get split", "yes")
		if old := p.leader(); !strings.Contains(p.do("break partition"), ": "+old+" | ") {
			p.t.Errorf("%s is not the minority", old)
		}
		p.do("heal --all")
	})

	p.step("with two members stopped, writes fail and traffic flows", func(t *testing.T, p plane) {
		p.do("traffic start web")
		p.do("break stop etcd-1")
		p.do("break stop etcd-2")
		before := *p.status().Traffic
		if err := p.write("lost"); err == nil {
			t.Error("a write succeeded")
		}
		testbed.Eventually(t, func() error {
			if now := p.status().Traffic; now.Succeeded < before.Succeeded+10 || now.Failed > 0 {
				return fmt.Errorf("traffic went from %+v to %+v", before, now)
			}
			return nil
		})
		p.do("heal --all")
		p.comesToTakeWrites()
	})
}

func TestEtcdRunsOutOfSpace(t *testing.T) {
	t.Parallel()
	p := plane{testbed.Start(t), t}
	refused := func(p plane) {
		p.t.Helper()
		p.comesToRefuse("kubectl create configmap refused --from-literal a=b", "database space exceeded")
		p.comesToPrint("etcdctl alarm list", "NOSPACE")
		testbed.Eventually(p.t, func() error {
			out, err := p.attempt("etcdctl endpoint status --cluster -w fields")
			if strings.Count(out, `"DBSizeQuota" : 8388608`) != 3 {
				return fmt.Errorf("not every member has the small quota: %s: %w", out, err)
			}
			return nil
		})
	}
	recovered := func(p plane) {
		p.t.Helper()
		p.awaitFaults()
		p.comesToTakeWrites()
		for _, m := range p.raftMembers() {
			if quota, size := p.etcdMetric(m, "etcd_server_quota_backend_bytes"), p.etcdMetric(m, "etcd_mvcc_db_total_size_in_bytes"); quota != 2<<30 || size > 6<<20 {
				p.t.Errorf("%s has %v bytes of %v", m.Name, size, quota)
			}
		}
	}

	p.step("repaired by hand", func(_ *testing.T, p plane) {
		p.do("break fill etcd")
		refused(p)
		p.comesToPrint("kubectl get namespaces", "default")
		// The alarm returns with the next write.
		p.do("etcdctl alarm disarm")
		refused(p)
		p.awaitFaults("fill on etcd")
		p.do("etcdctl del /ballast --prefix")
		leader := p.awaitComponent(p.leader(), func(c wire.Component) bool { return c.Member != nil })
		p.do(fmt.Sprint("etcdctl compact --physical ", leader.Member.Revision))
		testbed.Eventually(p.t, func() error {
			// A follower compacts a moment after the leader.
			_, _ = p.attempt("etcdctl defrag --cluster")
			_, _ = p.attempt("etcdctl alarm disarm")
			if len(p.status().Faults) > 0 {
				return fmt.Errorf("the fault stays")
			}
			return nil
		})
		recovered(p)
	})

	p.step("healed after a restart", func(t *testing.T, p plane) {
		p.do("break fill etcd")
		refused(p)
		p.Stop()
		again := plane{testbed.Launch(t, p.Binary, p.Dir), t}
		again.comesToPrint("status", "NOSPACE and refuses writes")
		again.do("heal --all")
		again.WaitReady(t)
		recovered(again)
	})
}

// failsToStart waits until a wiped member has exited with an error, and without having begun a log.
func (p plane) failsToStart(member, cause string) {
	p.t.Helper()
	p.comesToPrint("logs "+member, cause)
	testbed.Eventually(p.t, func() error {
		all := p.Status(p.t).Components
		if !slices.ContainsFunc(all, func(c wire.Component) bool { return c.Name == member && c.State == "CrashLoopBackOff" }) {
			return fmt.Errorf("%s is in no crash loop: %+v", member, all)
		}
		return nil
	})
	if log := filepath.Join(p.Cluster(), strings.Replace(member, "etcd", "cp", 1), "etcd", "member", "wal"); wal.Exist(log) {
		p.t.Errorf("%s has started afresh", member)
	}
}

func TestWipedMembersAreReplaced(t *testing.T) {
	t.Parallel()
	p := plane{testbed.Start(t), t}
	p.do("kubectl create configmap precious --from-literal a=kept")
	replaced := func(p plane, before map[string]raftMember, names ...string) {
		p.t.Helper()
		after := p.raftMembers()
		for name, m := range after {
			if len(after) != 3 || m.IsLearner || m.ID == before[name].ID && strings.Contains(strings.Join(names, " "), name) {
				p.t.Errorf("the members were %+v, and are %+v", before, after)
			}
			p.comesToPrint("etcdctl get /registry/configmaps/default/precious --endpoints "+m.ClientURLs[0], "kept")
		}
		p.comesToTakeWrites()
		p.awaitFaults()
	}

	p.step("one", func(_ *testing.T, p plane) {
		before := p.raftMembers()
		p.do("break wipe etcd-2")
		p.failsToStart("etcd-2", "has already been bootstrapped")
		p.comesToTakeWrites()
		p.do("heal wipe etcd-2")
		replaced(p, before, "etcd-2")
	})

	p.step("a majority, under other faults", func(_ *testing.T, p plane) {
		before := p.raftMembers()
		p.do("break fill etcd")
		p.do("break wipe etcd-1")
		// A linearizable read shows that etcd-2 has caught up. Otherwise the healing would rightly start from a spare.
		p.comesToPrint("etcdctl get /registry/configmaps/default/precious --endpoints "+before["etcd-2"].ClientURLs[0], "kept")
		p.do("break wipe etcd-3")
		p.do("break stop etcd-3")
		p.refuses("heal wipe etcd-3", "needs etcd-3 to run")
		p.do("heal --all")
		replaced(p, before, "etcd-1", "etcd-3")
	})

	p.step("all", func(_ *testing.T, p plane) {
		before := p.raftMembers()
		for _, line := range []string{"dead-apiservice", "stop etcd-1", "stop etcd-2", "stop etcd-3", "wipe etcd-1", "wipe etcd-2", "wipe etcd-3"} {
			p.do("break " + line)
		}
		p.do("heal stop etcd-1")
		p.do("heal stop etcd-2")
		// Together they could form an empty cluster.
		p.failsToStart("etcd-1", "cannot fetch cluster info from peer urls")
		p.failsToStart("etcd-2", "cannot fetch cluster info from peer urls")
		p.refuses("heal dead-apiservice", "wiped")
		p.do("heal --all")
		replaced(p, before)
		kept := p.raftMembers()
		if maps.DeleteFunc(kept, func(name string, m raftMember) bool { return m.ID != before[name].ID }); len(kept) != 1 {
			p.t.Errorf("only the one that was restored should keep its ID: %+v", kept)
		}
		p.refuses("kubectl get apiservice v1.widgets.playground.example", "NotFound")
	})

	p.step("one, by hand", func(_ *testing.T, p plane) {
		before := p.raftMembers()
		// With this flag, its peers would let it join under its old ID.
		old := p.component("etcd-3").PID
		p.do("flag set etcd-3 --initial-cluster-state=existing")
		p.awaitComponent("etcd-3", func(c wire.Component) bool { return c.Ready && c.PID != old })
		p.do("break wipe etcd-3")
		p.failsToStart("etcd-3", "failed to create WAL")
		p.comesToPrint(fmt.Sprintf("etcdctl member remove %x", before["etcd-3"].ID), "removed")
		p.comesToPrint("etcdctl member add etcd-3 --peer-urls https://10.0.0.13:2380", "added")
		p.do("member start etcd-3")
		p.awaitFaults()
		replaced(p, before, "etcd-3")
	})

	p.step("nothing outside the sandbox", func(t *testing.T, p plane) {
		outside, manifest := t.TempDir(), filepath.Join(p.Cluster(), "cp-3", "manifests", "etcd.yaml")
		text, err := os.ReadFile(manifest)
		if err == nil {
			err = os.WriteFile(manifest, []byte(strings.Replace(string(text), "--data-dir=cp-3/etcd", "--data-dir="+outside, 1)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		p.refuses("break wipe etcd-3", "outside the sandbox")
		data := filepath.Join(p.Cluster(), "cp-2", "etcd")
		if err := errors.Join(os.Rename(data, data+".moved"), os.Symlink(outside, data)); err != nil {
			t.Fatal(err)
		}
		p.refuses("break wipe etcd-2", "outside the sandbox")
		p.refuses("checkpoint save linked", "etcd-2 keeps its data in")
		p.awaitFaults()
		p.Stop()
	})
}

func TestAWipedLoneMemberIsHealedOrRestored(t *testing.T) {
	t.Parallel()
	p := plane{testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--etcd-members", "1"), t}
	snapshot := filepath.Join(t.TempDir(), "backup.db")
	p.do("etcdctl put early kept")
	p.Run(t, "etcdctl", "snapshot", "save", snapshot)
	p.do("etcdctl put late kept")

	p.do("break wipe etcd-1")
	p.failsToStart("etcd-1", "cannot fetch cluster info from peer urls")
	p.do("heal wipe etcd-1")
	p.comesToPrint("etcdctl get late", "kept")

	p.do("break wipe etcd-1")
	p.Run(t, "etcdutl", "snapshot", "restore", snapshot, "--name=etcd-1", "--data-dir="+filepath.Join(p.Cluster(), "cp-1", "restored"),
		"--initial-cluster=etcd-1=https://10.0.0.11:2380", "--initial-advertise-peer-urls=https://10.0.0.11:2380")
	p.do("flag set etcd-1 --data-dir=cp-1/restored")
	p.awaitFaults()
	p.comesToPrint("etcdctl get early", "kept")
	if late := p.do("etcdctl get late"); late != "" {
		t.Errorf("a key from after the snapshot is there: %s", late)
	}
}

func TestHealingPicksTheFreshestSurvivor(t *testing.T) {
	t.Parallel()
	p := plane{testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--etcd-members", "4"), t}
	// Only etcd-2 is left with the key, and the other three would be a quorum.
	strand := func(p plane, key string) {
		p.t.Helper()
		p.do("break stop etcd-1")
		p.comesToPrint("etcdctl put "+key+" kept", "OK")
		for _, line := range []string{"stop etcd-2", "wipe etcd-3", "wipe etcd-4"} {
			p.do("break " + line)
		}
	}
	kept := func(p plane, key string) {
		p.t.Helper()
		p.awaitFaults()
		members := p.raftMembers()
		if len(members) != 4 {
			p.t.Errorf("the members are %+v", members)
		}
		for _, m := range members {
			p.comesToPrint("etcdctl get "+key+" --endpoints "+m.ClientURLs[0], "kept")
		}
	}

	p.step("one by one", func(_ *testing.T, p plane) {
		strand(p, "first")
		p.failsToStart("etcd-3", "cannot fetch cluster info from peer urls")
		p.failsToStart("etcd-4", "cannot fetch cluster info from peer urls")
		for _, line := range []string{"stop etcd-1", "stop etcd-2", "wipe etcd-3", "wipe etcd-4"} {
			p.do("heal " + line)
		}
		kept(p, "first")
	})

	p.step("all at once", func(_ *testing.T, p plane) {
		strand(p, "second")
		p.do("heal --all")
		kept(p, "second")
	})

	strand(p, "third")
	p.Stop()
	p = plane{testbed.Launch(t, p.Binary, p.Dir), t}
	p.step("after a restart", func(t *testing.T, p plane) {
		p.comesToPrint("status", "degraded")
		// Their error depends on whether a peer had started before them.
		p.failsToStart("etcd-3", "")
		p.failsToStart("etcd-4", "")
		p.do("heal --all")
		p.WaitReady(t)
		kept(p, "third")
	})

	p.step("a removed worker takes its expired certificate with it", func(_ *testing.T, p plane) {
		p.do("break expire-cert node-3")
		p.do("node remove node-3")
		p.awaitFaults()
	})
}
