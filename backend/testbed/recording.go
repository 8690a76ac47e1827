package testbed

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"strings"
	"testing"
)

var recordingData = regexp.MustCompile(`<script id="data"[^>]*>([^<]*)</script>`)

// Unpack returns the JSON lines within a recording's page.
func Unpack(t testing.TB, page string) string {
	t.Helper()
	match := recordingData.FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("no recording in %.200q", page)
	}
	var text []byte
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(match[1])))
	if err == nil {
		text, err = io.ReadAll(unpacked)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
