package testbed

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Post calls the playground's API as a signed-in program.
func (p *Playground) Post(t testing.TB, path, body string) (int, string) {
	t.Helper()
	return p.call(t, http.MethodPost, path, body)
}

// Get decodes the answer to a call that must succeed.
func (p *Playground) Get(t testing.TB, path string, answer any) {
	t.Helper()
	code, body := p.call(t, http.MethodGet, path, "")
	if err := json.Unmarshal([]byte(body), answer); err != nil || code != http.StatusOK {
		t.Fatalf("%s answered %d %s", path, code, body)
	}
}

func (p *Playground) call(t testing.TB, method, path, body string) (int, string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, p.URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+p.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}
