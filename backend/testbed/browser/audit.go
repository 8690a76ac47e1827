package browser

import (
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/testbed"
)

// Audit fails the test if axe-core has a serious or critical finding on the page as
// it is now, in either theme.
func (p *Tab) Audit() {
	p.T.Helper()
	axe, err := os.ReadFile(filepath.Join(testbed.Root, "web", "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		testbed.Skip(p.T, `axe-core is not installed; run "npm ci --prefix web"`)
	}
	if !Evaluate[bool](p, `"axe" in window`) {
		Evaluate[chromedp.Void](p, string(axe))
	}
	Evaluate[chromedp.Void](p, `window.findings = undefined, void (async () => {
		const found = [], root = document.documentElement, before = root.dataset.theme;
		// A colour that is still fading would be judged half-way.
		root.dataset.still = "";
		for (const theme of ["light", "dark"]) {
			root.dataset.theme = theme;
			const {violations} = await axe.run(document, {resultTypes: ["violations"], preload: false});
			for (const v of violations.filter(v => v.impact === "serious" || v.impact === "critical")) {
				found.push(...v.nodes.map(n => [theme, v.id, n.html, n.failureSummary].join(": ")));
			}
		}
		root.dataset.theme = before ?? "";
		delete root.dataset.still;
		return found;
	})().then(found => window.findings = found, error => window.findings = [String(error)])`)
	p.WaitFor("window.findings")
	for _, finding := range Evaluate[[]string](p, "window.findings") {
		p.T.Errorf("axe-core: %s", finding)
	}
}
