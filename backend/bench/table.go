package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// The two sides of a figure.
const ours, theirs = 0, 1

// table holds each run's time, by figure and side.
type table struct {
	figures []string
	times   map[string]*[2][]time.Duration
}

func (t *table) add(figure string, side int, took time.Duration) {
	if t.times[figure] == nil {
		t.figures, t.times[figure] = append(t.figures, figure), new([2][]time.Duration)
	}
	t.times[figure][side] = append(t.times[figure][side], took)
}

func (t *table) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "Median (range) in seconds\truns\tplayground\tpeer\tratio")
	for _, figure := range t.figures {
		fmt.Fprintf(w, "%s\t%d", figure, len(t.times[figure][ours]))
		var medians []float64
		for _, all := range t.times[figure] {
			if slices.Sort(all); len(all) > 0 {
				medians = append(medians, all[len(all)/2].Seconds())
				fmt.Fprintf(w, "\t%.3f (%.3f-%.3f)", all[len(all)/2].Seconds(), all[0].Seconds(), all[len(all)-1].Seconds())
			}
		}
		if len(medians) == 2 {
			fmt.Fprintf(w, "\t%.2f", medians[ours]/medians[theirs])
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}
