package web

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"io"

	"github.com/a-h/templ"
)

// The built files that a recording holds.
const playerScript, playerStyle = "recording.js", "recording.css"

// recordingPolicy allows the one script and the one style sheet, and no request at all.
func recordingPolicy() string {
	hash := func(name string) string {
		sum := sha256.Sum256(assets()[name].body)
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; script-src " + hash(playerScript) + "; style-src " + hash(playerStyle) +
		"; img-src data:; font-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
}

// inline puts a built file between two tags. The bundler escapes what would end the element.
func inline(open, name, end string) templ.Component {
	return templ.Raw(open + string(assets()[name].body) + end)
}

func inlineLogo() templ.SafeURL {
	return templ.SafeURL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(assets()["logo.svg"].body))
}

// payload is the only way by which a sandbox's bytes enter the page. As base64 they cannot be markup.
func payload(data io.Reader) templ.Component {
	return templ.Join(
		templ.Raw(`<script id="data" type="application/octet-stream">`),
		templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
			encoder := base64.NewEncoder(base64.StdEncoding, w)
			if _, err := io.Copy(encoder, data); err != nil {
				return err
			}
			return encoder.Close()
		}),
		templ.Raw(`</script>`),
	)
}
