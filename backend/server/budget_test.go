package server

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"controlplane.example/playground/backend/wire"
)

func TestEveryTollIsOnARoute(t *testing.T) {
	patterns := NewShared(SharedConfig{Mode: wire.ModeClass}).Patterns
	for pattern := range tolls {
		if !slices.Contains(patterns, pattern) {
			t.Errorf("%s is no route", pattern)
		}
	}
}

func TestOnlyCallsThatCostOthersWait(t *testing.T) {
	for pattern, want := range map[string]time.Duration{
		"GET /api/status":        0,
		"GET /follow/api/status": 5 * time.Second,
		"POST /api/hand":         100 * time.Second,
		"GET /api/checkpoints":   1450 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			b, began := newBudget(), time.Now()
			for range 300 {
				release, err := b.spend(&http.Request{Pattern: pattern})
				if err != nil {
					t.Fatal(err)
				}
				release()
			}
			if took := time.Since(began).Round(time.Second); took != want {
				t.Errorf("300 times %s took %s, want %s", pattern, took, want)
			}
		})
	}
}
