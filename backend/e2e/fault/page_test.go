package fault

import (
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

func TestPageBreaksAndHeals(t *testing.T) {
	t.Parallel()
	p := plane{testbed.Start(t), t}
	page := browser.OpenOf(t, p.Playground)
	page.ExpectRefusal("/api/break")

	page.Click(`[data-inspect="kube-scheduler"]`)
	page.WaitFor(`document.querySelector(".fault-picker select:enabled")`)
	page.Choose(".fault-picker select", "stop")
	page.WaitForText(".fault-panel .fault-command", "playground break stop kube-scheduler")
	page.Click(".fault-panel .danger")
	page.WaitForText(".fault-panel .fault-list", "kube-scheduler is killed, and kept down.")
	page.WaitForText("#break .fault-count", "1")
	if pid := p.component("kube-scheduler").PID; pid != 0 {
		t.Errorf("the scheduler runs as %d", pid)
	}
	page.Audit()
	page.Click(".fault-panel .fault-list button")
	p.awaitComponent("kube-scheduler", func(c wire.Component) bool { return c.Ready })

	page.Click("#break")
	page.Click(`[data-fault="Component/freeze"]`)
	page.Choose(`#fault-chosen [name="target"]`, "cloud-controller-manager")
	page.WaitForText("#fault-chosen .tag", "Modelled")

	page.Click(`[data-fault="etcd/delay"]`)
	enter := func(delay string) {
		browser.Evaluate[chromedp.Void](page, `{ const input = document.querySelector('#fault-chosen [name="delay"]'); input.focus(); input.select() }`)
		page.Insert(delay)
		page.Do(chromedp.KeyEvent("\r"))
	}
	enter("soon")
	page.WaitForText("#fault-chosen .note", "from 1ms to 10s")
	enter("20ms")
	page.WaitForText("#fault-chosen .fault-command", "playground break delay etcd-1 --delay 20ms")
	page.WaitForText("#fault-standing", "take 20ms more")

	page.Click(`[data-fault="etcd/wipe"]`)
	page.Click("#fault-chosen .danger")
	page.WaitForText("#fault-chosen", "This deletes the data of etcd-1")
	page.Audit()
	p.awaitFaults("delay on etcd-1")
	page.Click("#fault-chosen .confirm")
	page.WaitForText("#break .fault-count", "2")
	page.Click("#heal-all")
	page.WaitFor(`document.querySelector("#break .fault-count").hidden`)
	p.awaitFaults()
	p.awaitComponent("etcd-1", func(c wire.Component) bool { return c.Ready })
}
