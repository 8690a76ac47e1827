package page

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

// etcdOf connects as etcdctl does, for keys that no command line can hold.
func etcdOf(t *testing.T, playground *testbed.Playground) *clientv3.Client {
	t.Helper()
	var access wire.Access
	playground.Get(t, "/api/access", &access)
	flag := func(name string) string { return access.Etcdctl[controlplane.EtcdctlVariable(name)] }
	config, err := transport.TLSInfo{CertFile: flag("cert"), KeyFile: flag("key"), TrustedCAFile: flag("cacert")}.ClientConfig()
	if err != nil {
		t.Fatal(err)
	}
	client, err := clientv3.New(clientv3.Config{Endpoints: strings.Split(flag("endpoints"), ",")[:1], TLS: config, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

// pickEtcdKey finds a key by a search and opens it with the keyboard.
func pickEtcdKey(p *browser.Tab, words, key string) {
	p.T.Helper()
	p.Fill("#etcd-search", words)
	p.WaitFor(browser.JS(`[...document.querySelectorAll(".etcd-row .clip")].map(e => e.textContent).join() === %s`, key))
	p.Do(chromedp.Focus(chromedp.CSS(".etcd-tree")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.Enter))
	p.WaitForText(".etcd-line code", key)
}

func TestPageShowsEtcd(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	etcd := etcdOf(t, playground)
	commit := func(ops ...clientv3.Op) int64 {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
		defer cancel()
		response, err := etcd.Txn(ctx).Then(ops...).Commit()
		if err != nil {
			t.Fatal(err)
		}
		return response.Header.Revision
	}
	p := browser.OpenOf(t, playground)
	p.Click(`[data-view="etcd"]`)
	p.WaitForText(".etcd-row", "configmaps/")

	t.Log("A Secret is legible in its bytes, and each version is kept.")
	playground.Run(t, "kubectl", "create", "secret", "generic", "door", "--from-literal=code=open-sesame")
	pickEtcdKey(p, "SECRETS door", "/registry/secrets/default/door")
	p.WaitForText(".etcd-raw", "0000  6b 38 73 00")
	p.WaitForText(".etcd-decoded", "code: b3Blbi1zZXNhbWU=")
	p.Click(`.etcd-choice [value="text"]`)
	p.WaitForText(".etcd-raw", "open-sesame")
	playground.Run(t, "kubectl", "label", "secret", "door", "colour=green")
	p.WaitForText(".etcd-decoded ins", "colour: green")
	p.Audit()
	p.Click(".etcd-version:nth-child(2)")
	p.WaitForText(".etcd-facts", "version 1 ")
	if text := p.Text(".etcd-decoded"); strings.Contains(text, "green") {
		t.Errorf("the first version has a later label: %s", text)
	}
	p.Click("#etcd-inspect")
	p.WaitForText("#inspector-title", "door")
	p.Click("#inspector-close")

	t.Log("Markup and binary keys stay text.")
	const markup = `<img src=x onerror="document.title='owned'">`
	key := "/odd/" + markup + "\x00\xff"
	first := commit(clientv3.OpPut(key, "first"))
	commit(clientv3.OpPut(key, "second"))
	third := commit(clientv3.OpPut(key, `{"apiVersion":"a/v1","kind":"<b>Kind</b>","note":"<img src=y>"}`))
	pickEtcdKey(p, "onerror", "/odd/"+markup+`\x00\xff`)
	p.WaitForText(".etcd-raw", "<b>Kind</b>")
	p.WaitForText(".etcd-decoded", "<img src=y>")
	p.WaitForText(".etcd-end", "since it was created")
	if browser.Evaluate[bool](p, `Boolean(document.querySelector("#view-etcd img, #view-etcd pre b")) || document.title === "owned"`) {
		t.Error("a key or a value became markup")
	}

	t.Log("The past can be read until it is compacted.")
	p.Fill("#etcd-revision", fmt.Sprint(first))
	p.WaitForText(".etcd-raw", "first")
	p.WaitForText(".etcd-explanation", "Not a Kubernetes object")
	compacted := commit(clientv3.OpPut("/later", ""))
	if _, err := etcd.Compact(t.Context(), compacted); err != nil {
		t.Fatal(err)
	}
	p.WaitForText(".etcd-side .etcd-empty", "That revision is compacted")
	p.Do(chromedp.Evaluate[chromedp.Void](`document.activeElement.select()`), chromedp.KeyEvent(kb.Backspace))
	p.WaitForText(".etcd-end", fmt.Sprintf("2 older versions compacted at r%d", compacted))
	p.WaitForText(".etcd-version", fmt.Sprint("r", third))
	deleted := commit(clientv3.OpDelete(key))
	p.WaitForText(".etcd-history", fmt.Sprint("deleted at r", deleted))

	t.Log("Ten thousand keys come in parts.")
	for batch := range 100 {
		var puts []clientv3.Op
		for i := range 100 {
			puts = append(puts, clientv3.OpPut(fmt.Sprintf("/many/%02d%02d", batch, i), "k8s:enc:aescbc:v1:key1:\x01"))
		}
		commit(puts...)
	}
	p.Fill("#etcd-search", " ")
	p.WaitForText(`.etcd-row[title="/many/"]`, "10000")
	p.Click(`.etcd-row[title="/many/"]`)
	p.WaitForText(".etcd-more", "9800 left")
	p.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector(".etcd-more").click()`))
	p.WaitForText(".etcd-more", "9200 left")
	pickEtcdKey(p, "many/9999", "/many/9999")
	p.WaitForText(".etcd-explanation", `Encrypted at rest`)
	if code, body := playground.Post(t, "/api/etcd/value", `{"key":"a\\q"}`); code != http.StatusBadRequest || !strings.Contains(body, "backslash") {
		t.Errorf("a bad escape got %d %s", code, body)
	}

	t.Log("Cutting the leader off draws a real election.")
	p.Click(`.etcd-choice [value="raft"]`)
	// In one look, since a busy member may be silent in the next.
	leaderOf := func(voters string) string {
		t.Helper()
		p.WaitFor(browser.JS(`document.querySelector(".raft-quorum")?.textContent.includes(%s) &&
			(window.leaders = [...document.querySelectorAll('.raft-node[data-kind="leader"]')].map(e => e.dataset.member).join())`, "leads "+voters))
		return browser.Evaluate[string](p, "window.leaders")
	}
	old := leaderOf("3 of 3 voters")
	playground.Run(t, "break", "isolate", old)
	p.WaitForText(fmt.Sprintf(`.raft-node[data-member=%q]`, old), "pre-candidate")
	next := leaderOf("2 of 3 voters")
	p.WaitFor(browser.JS(`[%s, %s, %s].every(link => document.querySelector(link))`,
		fmt.Sprintf(`.raft-vote[data-to=%q]`, next), fmt.Sprintf(`.raft-link:not(.stalled)[data-from=%q]`, next), fmt.Sprintf(`.raft-link.stalled[data-to=%q]`, old)))
	p.WaitForText(".raft-changes", next+" wins the election")
	p.Audit()
	events := playground.Trace(t)
	won := func(background bool, member string) bool {
		return slices.ContainsFunc(events, func(e wire.Event) bool {
			return e.Stage == wire.StageRaft && e.Raft.Role == "leader" && e.Background == background && (member == "" || e.Actor == member)
		})
	}
	if next == old || !won(true, "") || !won(false, next) {
		t.Errorf("%s follows %s; the trace has the first election: %v, and this one: %v", next, old, won(true, ""), won(false, next))
	}

	t.Log("Without quorum, the survivor's keys are still shown.")
	for _, member := range []string{"etcd-1", "etcd-2", "etcd-3"} {
		if member != old {
			playground.Run(t, "break", map[bool]string{true: "freeze", false: "stop"}[member == next], member)
		}
	}
	p.WaitForText(".raft-quorum", "No quorum: 1 of 3 voters left")
	p.WaitForText(".raft-table", "frozen")
	p.WaitForText(".raft-table", "takes no connections")
	p.Click(`.etcd-choice [value="keys"]`)
	p.WaitForText(".etcd-source", "Without quorum: serializable read of "+old)
	pickEtcdKey(p, "secrets door", "/registry/secrets/default/door")
	p.WaitForText(".etcd-decoded", "colour: green")
	p.Choose("#etcd-member", next)
	p.WaitForText(".etcd-side .etcd-empty", next+" does not answer.")
	p.Audit()
}
