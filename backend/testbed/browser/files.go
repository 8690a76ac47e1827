package browser

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// Downloads returns the folder to which the browser saves from now on.
func (p *Tab) Downloads() string {
	p.T.Helper()
	dir := p.T.TempDir()
	behaviour := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	if _, err := chromedp.Call(p.Ctx, browser.SetDownloadBehavior, behaviour); err != nil {
		p.T.Fatal(err)
	}
	return dir
}

// Shoot saves a picture of the page, if PLAYGROUND_TEST_SHOTS names a folder.
func (p *Tab) Shoot(name string) {
	p.T.Helper()
	if dir := os.Getenv("PLAYGROUND_TEST_SHOTS"); dir != "" {
		png, err := chromedp.Run(p.Ctx, chromedp.CaptureScreenshot())
		if err != nil || os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600) != nil {
			p.T.Errorf("cannot save %s: %v", name, err)
		}
	}
}
