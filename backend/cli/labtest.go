package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/wire"
)

// failureLines is how much of a failed lab's transcript is printed.
const failureLines = 60

// trial is one lesson to test.
type trial struct {
	shelves *course.Shelves
	lab     *lab.Lab
	seed    int
}

func (t trial) String() string { return strings.TrimSuffix(t.lab.ID+"/"+t.lab.Draw(t.seed).Case, "/") }

func labTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "test [ID or DIR]...", Short: "Solve labs on clusters of their own, and show that their checks judge rightly",
		Long: "Solve labs on clusters of their own. Each do step must fail at first and after each wrong fix, and pass after its solution.\n" +
			"With no argument, all built-in labs are tested. A running playground is neither needed nor touched.",
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return lab.BuiltIn.IDs(), cobra.ShellCompDirectiveDefault
		},
	}
	runtime := cmd.Flags().String("runtime", "sim", "what runs containers: docker or sim")
	parallel := cmd.Flags().Uint("parallel", 3, "how many labs run at once")
	lint := cmd.Flags().Bool("lint", false, "only read the files")
	verbose := cmd.Flags().BoolP("verbose", "v", false, "print each command, its output and each verdict")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		trials, problems, err := findTrials(args)
		if err != nil {
			return err
		}
		for _, problem := range problems {
			cmd.PrintErrln(problem)
		}
		failed := 0
		if !*lint {
			engine, err := chooseEngine(cmd.Context(), *runtime)
			if err != nil {
				return err
			}
			failed = runTrials(cmd, trials, engine, max(1, int(*parallel)), *verbose)
		}
		switch {
		case cmd.Context().Err() != nil:
			return errors.New("interrupted")
		case failed > 0:
			return fmt.Errorf("%d of %d lessons failed", failed, len(trials))
		case len(problems) > 0:
			return errors.New("some lab files are faulty")
		}
		return nil
	}
	return cmd
}

func findTrials(args []string) (trials []trial, problems []string, _ error) {
	add := func(shelves *course.Shelves, ids ...string) {
		library := shelves.Library()
		problems = append(problems, library.Problems...)
		for _, l := range library.Labs {
			for i := range l.Lessons {
				if slices.Contains(ids, l.ID) {
					trials = append(trials, trial{shelves, l, i + 1})
				}
			}
		}
	}
	builtIn := course.NewShelves()
	if len(args) == 0 {
		add(builtIn, lab.BuiltIn.IDs()...)
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); (err != nil || !info.IsDir()) && !strings.ContainsRune(arg, os.PathSeparator) {
			if _, err := builtIn.Library().Find(arg); err != nil {
				return nil, nil, err
			}
			add(builtIn, arg)
			continue
		}
		shelf, err := lab.ShelfAt(arg)
		if err == nil && len(shelf.IDs()) == 0 {
			err = fmt.Errorf("%s holds no lab.yaml, and no folder with one", arg)
		}
		if err != nil {
			return nil, nil, err
		}
		add(course.NewShelves(shelf), shelf.IDs()...)
	}
	slices.Sort(problems)
	return trials, slices.Compact(problems), nil
}

func runTrials(cmd *cobra.Command, trials []trial, engine string, parallel int, verbose bool) (failed int) {
	var group errgroup.Group
	var printing sync.Mutex
	group.SetLimit(parallel)
	for _, t := range trials {
		group.Go(func() error {
			if cmd.Context().Err() != nil {
				return nil
			}
			var transcript bytes.Buffer
			var log io.Writer = &transcript
			if verbose && (len(trials) == 1 || parallel == 1) {
				log = cmd.OutOrStdout()
			}
			began := time.Now()
			proof, err := t.run(cmd.Context(), engine, log)
			printing.Lock()
			defer printing.Unlock()
			if lines := strings.SplitAfter(transcript.String(), "\n"); verbose {
				cmd.Print(transcript.String())
			} else if err != nil {
				cmd.Print(strings.Join(lines[max(0, len(lines)-failureLines):], ""))
			}
			if err != nil {
				failed++
				cmd.Printf("FAIL  %s: %v\n", t, err)
			} else {
				cmd.Printf("ok    %-28s %5.1f s   longest wait %4.1f s, at %s\n", t, time.Since(began).Seconds(), proof.Longest.Seconds(), proof.At)
			}
			return nil
		})
	}
	_ = group.Wait()
	return failed
}

func (t trial) run(ctx context.Context, engine string, log io.Writer) (proof course.Proof, _ error) {
	dir, err := os.MkdirTemp("", "playground-lab-")
	if err != nil {
		return proof, err
	}
	defer os.RemoveAll(dir)
	p := playground{dir: datadir.Dir(dir), addr: "127.0.0.1:0", engine: engine, topology: &t.lab.Topology, shelves: t.shelves}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	served := p.run(ctx, func(ctx context.Context, running running) {
		defer cancel()
		if _, err = running.course.Start(ctx, wire.LabStart{ID: t.lab.ID, Seed: t.seed, Confirm: true}); err == nil {
			proof, err = running.course.Prove(ctx, log)
		}
	})
	return proof, errors.Join(served, err)
}
