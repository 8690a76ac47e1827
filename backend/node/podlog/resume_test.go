package podlog

import (
	"math/rand"
	"strings"
	"testing"
	"testing/synctest"
)

func TestAReadAndItsResumptionGiveTheOutputExactlyOnce(t *testing.T) {
	for seed := range int64(100) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewSource(seed))
			log, err := Open(t.TempDir(), "c").Next()
			if err != nil {
				t.Fatal(err)
			}
			var want, got strings.Builder
			write := func() {
				for range random.Intn(5) {
					text := []string{"/ # ", "line\n", "\n", "a\nb", strings.Repeat("x", lineLimit)}[random.Intn(5)]
					want.WriteString(text)
					_, _ = log.Write([]byte(text))
					synctest.Wait()
				}
			}
			write()
			if log.Resume() != nil {
				t.Fatal("a log that nobody read can be resumed")
			}
			if err := log.Copy(t.Context(), &got, Query{}); err != nil {
				t.Fatal(err)
			}
			write()
			resume, done := log.Resume(), make(chan error)
			go func() { done <- resume(t.Context(), &got) }()
			write()
			log.Close()
			if err := <-done; err != nil || got.String() != want.String() {
				t.Errorf("seed %d: %v, got %d bytes of %d", seed, err, got.Len(), want.Len())
			}
		})
	}
}
