package course

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// Catalogue returns every lab with this learner's progress.
func (c *Course) Catalogue() wire.Catalogue {
	return Catalogue(c.library(), c.Attempts(), c.Lacks)
}

// Catalogue lists a library with some attempts, the latest first.
func Catalogue(library *lab.Library, attempts []store.Attempt, lacks func(string) bool) wire.Catalogue {
	var cards []wire.LabCard
	for _, l := range library.Labs {
		var attempt store.Attempt
		if at := slices.IndexFunc(attempts, func(a store.Attempt) bool { return a.Lab == l.ID }); at >= 0 {
			attempt = attempts[at]
		}
		card := cardOf(l, attempt)
		card.Unmet = unmet(l, lacks)
		cards = append(cards, card)
	}
	catalogue := wire.Catalogue{Problems: library.Problems}
	for _, t := range lab.Tracks {
		if labs := slices.DeleteFunc(slices.Clone(cards), func(card wire.LabCard) bool { return card.Track != t.ID }); len(labs) > 0 {
			catalogue.Tracks = append(catalogue.Tracks, wire.Track{ID: t.ID, Title: t.Title, Summary: t.Summary, Labs: labs})
		}
	}
	// The first that is left to do, from the one that was worked on last.
	from := max(0, slices.IndexFunc(cards, func(card wire.LabCard) bool { return len(attempts) > 0 && card.ID == attempts[0].Lab }))
	for _, card := range slices.Concat(cards[from:], cards[:from]) {
		if !card.Completed && card.Unmet == "" {
			catalogue.Next = card.ID
			break
		}
	}
	return catalogue
}

func cardOf(l *lab.Lab, attempt store.Attempt) wire.LabCard {
	card := l.LabCard
	if card.Started = attempt.Run != ""; card.Started {
		card.Steps, card.Completed = len(l.Draw(attempt.Seed).Steps), attempt.Completed
		card.Passed = min(attempt.Passed(), card.Steps)
	}
	return card
}

func unmet(l *lab.Lab, lacks func(string) bool) string {
	missing := slices.DeleteFunc(slices.Clone(l.Needs), func(need string) bool { return !lacks(need) })
	switch {
	case slices.Contains(missing, "linux"):
		return "It needs Linux. Run the playground in a Linux container or virtual machine."
	case len(missing) > 0:
		return fmt.Sprintf("It needs %s. Install that, and start the playground again.", strings.Join(missing, " and "))
	}
	return ""
}

func (c *Course) suggestion() *wire.LabCard {
	catalogue := c.Catalogue()
	for _, card := range catalogue.Cards() {
		if card.ID == catalogue.Next {
			return &card
		}
	}
	return nil
}

// HostLacks is the Lacks of a sandbox that runs on this machine.
func HostLacks(need string) bool {
	if need == "linux" {
		return runtime.GOOS != "linux"
	}
	_, err := exec.LookPath(need)
	return err != nil
}
