package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func traceCommand() *cobra.Command {
	var asJSON, following, all bool
	cmd := &cobra.Command{
		Use: "trace", Args: cobra.NoArgs,
		Short: "Print what happened in the cluster, one event a line",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			path := "/api/trace"
			if following {
				path += "?follow"
			}
			if asJSON {
				return follow(cmd.Context(), dir, path, copyTo(cmd.OutOrStdout()))
			}
			return follow(cmd.Context(), dir, path, func(events io.Reader) error {
				hidden, err := printTrace(cmd.OutOrStdout(), events, all)
				if hidden > 0 && err == nil {
					cmd.PrintErrf("%d background events (start-up, Event objects) are not shown; --all shows them.\n", hidden)
				}
				return err
			})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every event's whole record as JSON")
	cmd.Flags().BoolVarP(&following, "follow", "f", false, "keep printing")
	cmd.Flags().BoolVar(&all, "all", false, "also print background events, such as start-up and Event objects")
	return cmd
}

func printTrace(out io.Writer, events io.Reader, all bool) (hidden int, err error) {
	w := bufio.NewWriter(out)
	decoder := json.NewDecoder(flushFirst{w, events})
	for last := uint64(0); ; {
		var e wire.Event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return hidden, w.Flush()
		} else if err != nil {
			return hidden, err
		}
		if e.Seq != last+1 {
			fmt.Fprintf(w, "(%d earlier events are no longer kept)\n", e.Seq-last-1)
		}
		if last = e.Seq; e.Background && !all {
			hidden++
			continue
		}
		fmt.Fprintln(w, printable(traceLine(e)))
	}
}

// flushFirst shows what is printed so far before it waits for more.
type flushFirst struct {
	w *bufio.Writer
	r io.Reader
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.w.Flush(); err != nil {
		return 0, err
	}
	return f.r.Read(p)
}

func traceLine(e wire.Event) string {
	short := func(id string) string { return fmt.Sprintf("%.8s", id) }
	line := fmt.Sprintf("%6d %s %-8s %-12s %-7s %8s  %-24s %s", e.Seq, e.Time.Local().Format("15:04:05.000"), short(e.Request),
		e.Stage, e.Outcome, fmt.Sprintf("%.2fms", float64(e.Micros)/1000), e.Actor, e.Summary)
	if e.Message != "" && e.Outcome != wire.OutcomeSkipped {
		line += " [" + e.Message + "]"
	}
	if e.Store != nil && e.Request != "" && e.Store.Revision != 0 {
		line += fmt.Sprintf(" [%s at revision %d]", e.Store.Key, e.Store.Revision)
	} else if e.Store != nil && e.Request != "" {
		line += " [" + e.Store.Key + "]"
	}
	// Once for a request, and for each step that is not one.
	if e.Cause != "" && (e.Stage == wire.StageAuthenticate || e.Request == "") {
		line += " (inferred cause: " + short(e.Cause) + ")"
	}
	return line
}

// printable keeps cluster data on one line, and from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
