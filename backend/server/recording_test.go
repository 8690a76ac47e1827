package server

import (
	"crypto/sha256"
	"encoding/base64"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// download returns the recording of a sandbox that answers with a length and a body.
func download(t *testing.T, length int, body string) (code int, page string, _ error) {
	near, far := net.Pipe()
	go func() {
		_ = stream.Serve(far, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if length >= 0 {
				w.Header().Set("Content-Length", strconv.Itoa(length))
			}
			_, _ = io.WriteString(stream.Flushing(w), body)
		}))
	}()
	sandbox, err := stream.Connect(near)
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveRecording(w, r, seat.State{Sandbox: sandbox}) }))
	defer front.Close()
	response, err := front.Client().Get(front.URL)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func TestASandboxPutsOnlyBase64IntoARecording(t *testing.T) {
	const markup = `</script><img src=x onerror=alert(1)>`
	_, plain, _ := download(t, 3, "abc")
	_, page, err := download(t, len(markup), markup)
	if want := strings.Replace(plain, ">YWJj<", ">"+base64.StdEncoding.EncodeToString([]byte(markup))+"<", 1); err != nil || page != want || page == plain {
		t.Errorf("the data changed more than its own element: %v", err)
	}
	// A browser ends each element where these patterns do, and runs it only if the policy has its hash.
	policy := html.UnescapeString(regexp.MustCompile(`content="default-src[^"]*"`).FindString(page))
	for _, element := range []string{`<script type="module">(.*?)(?:</script|<!--)`, `<style>(.*?)</style`} {
		sum := sha256.Sum256([]byte(regexp.MustCompile("(?is)" + element).FindStringSubmatch(page)[1]))
		if !strings.Contains(policy, "'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'") {
			t.Errorf("%s does not allow %s", policy, element)
		}
	}
}

func TestARecordingIsBoundedAndWhole(t *testing.T) {
	for _, length := range []int{-1, wire.MaxRecording + 1} {
		if code, text, _ := download(t, length, "abc"); code != http.StatusBadGateway || !strings.Contains(text, "at most 24 MiB") {
			t.Errorf("with the length %d: %d %.100s", length, code, text)
		}
	}
	if _, _, err := download(t, 100, "abc"); err == nil {
		t.Error("data that was cut short became a whole file")
	}
}
