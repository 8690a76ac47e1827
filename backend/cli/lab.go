package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/wire"
)

func labCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lab", Short: "List, take and write guided labs"}
	cmd.AddCommand(labListCommand(), labStartCommand(), labNewCommand(), labTestCommand(),
		&cobra.Command{Use: "show", Args: cobra.NoArgs, Short: "Print the open lab's present step", RunE: withDataDir(showLab)},
		&cobra.Command{Use: "check", Args: cobra.NoArgs, Short: "Print the checks; exits with 0 only when the lab is complete", RunE: withDataDir(checkLab)},
		&cobra.Command{Use: "solve", Args: cobra.NoArgs, Short: "Finish the open lab by running its solution", RunE: withDataDir(solveLab)},
		labMoveCommand("answer NUMBER|PLACE", "answer", "Answer a prediction or a quiz by number, or name the part that you diagnose"),
		labMoveCommand("hint", "help", "Show the next hint, and after the third the solution"),
		labMoveCommand("next", "next", "Go on from a step that has passed"),
		labMoveCommand("retry", "retry", "Have the checks forget what has happened since the step began"),
		&cobra.Command{Use: "leave", Args: cobra.NoArgs, Short: "Return to free play on the same cluster; progress is kept", RunE: withDataDir(
			func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
				return post(cmd.Context(), dir, "/api/lab/leave", new(struct{}))
			})},
	)
	return cmd
}

func labListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Args: cobra.NoArgs, Short: "List the labs, with your progress if the playground is running"}
	asJSON := cmd.Flags().Bool("json", false, "print an array of JSON objects")
	cmd.RunE = withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
		var catalogue wire.Catalogue
		if err := get(cmd.Context(), dir, "/api/labs", &catalogue); errors.Is(err, datadir.ErrNotRunning) {
			catalogue = course.Catalogue(lab.Load(lab.BuiltIn), nil, course.HostLacks)
		} else if err != nil {
			return err
		}
		for _, problem := range catalogue.Problems {
			cmd.PrintErrln(problem)
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(catalogue.Cards())
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tTRACK\tTIME\tLEVEL\tPROGRESS\tTITLE")
		for _, card := range catalogue.Cards() {
			progress := ""
			switch {
			case card.Completed:
				progress = "done"
			case card.Unmet != "":
				progress = "cannot run here"
			case card.Started:
				progress = fmt.Sprintf("%d of %d", card.Passed, card.Steps)
			case card.ID == catalogue.Next:
				progress = "suggested"
			}
			fmt.Fprintf(table, "%s\t%s\t%d min\t%s\t%s\t%s\n", card.ID, card.Track, card.Minutes, card.Level, progress, card.Title)
		}
		return table.Flush()
	})
	return cmd
}

func completeLabs(_ *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	return lab.BuiltIn.IDs(), cobra.ShellCompDirectiveNoFileComp
}

func labStartCommand() *cobra.Command {
	var request wire.LabStart
	cmd := &cobra.Command{Use: "start ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeLabs, Short: "Start a lab on a new cluster; asks first if that would replace your work"}
	cmd.Flags().BoolVarP(&request.Confirm, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&request.Resume, "resume", false, "go on at the step that you had reached")
	cmd.Flags().IntVar(&request.Seed, "seed", 0, "draws the case, in a lab that has several (default: at random)")
	cmd.RunE = withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
		for request.ID = args[0]; ; request.Confirm, request.Ask = true, "" {
			if err := post(cmd.Context(), dir, "/api/lab/start", &request); err != nil {
				return err
			}
			if request.Ask == "" {
				return showLab(cmd, dir, nil)
			}
			if !term.IsTerminal(int(os.Stdin.Fd())) {
				return fmt.Errorf("nothing was started. %s Answer with --yes", request.Ask)
			}
			cmd.PrintErrf("%s [y/N] ", request.Ask)
			typed := make(chan string, 1)
			go func() {
				line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
				typed <- strings.ToLower(strings.TrimSpace(line))
			}()
			select {
			case answer := <-typed:
				if answer == "y" || answer == "yes" {
					continue
				}
			case <-cmd.Context().Done():
			}
			return errors.New("nothing was started")
		}
	})
	return cmd
}

// openLab returns the state of a lab that has a step to work on, or is complete.
func openLab(cmd *cobra.Command, dir datadir.Dir) (state wire.LabState, err error) {
	switch err = get(cmd.Context(), dir, "/api/lab", &state); {
	case err != nil:
	case state.Phase == wire.LabFree:
		err = course.ErrNoLab
	case state.Phase == wire.LabLost:
		err = fmt.Errorf("%s\nTo go on: playground lab start %s --resume", state.Doing, state.Lab.ID)
	}
	return state, err
}

func labMoveCommand(use, route, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " ")), RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
		state, err := openLab(cmd, dir)
		if err != nil {
			return err
		}
		move := wire.LabMove{Step: len(state.Steps) - 1}
		for _, answer := range args {
			number, _ := strconv.Atoi(answer)
			move.Option, move.Place = number-1, answer
		}
		if err := post(cmd.Context(), dir, "/api/lab/"+route, &move); err != nil {
			return err
		}
		return showLab(cmd, dir, nil)
	})}
}

func checkLab(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
	state, err := openLab(cmd, dir)
	if err != nil {
		return err
	}
	step := state.Steps[len(state.Steps)-1]
	for _, verdict := range step.Checks {
		cmd.Println(verdict)
	}
	if state.Phase != wire.LabComplete {
		return fmt.Errorf("%s is not complete: %d of %d steps have passed. %s", state.Lab.ID, state.Lab.Passed, state.Lab.Steps, whatNow(step))
	}
	cmd.Printf("%s is complete.\n", state.Lab.ID)
	return nil
}

func solveLab(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
	body, err := call(cmd.Context(), dir, http.MethodPost, "/api/lab/solve", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var piece wire.ScriptOutput
		switch err := lines.Decode(&piece); {
		case err != nil:
			return fmt.Errorf("the solution was cut short: %w", err)
		case piece.Ended && piece.Code != 0:
			return errors.New(string(piece.Text))
		case piece.Ended:
			cmd.Println("\nThe lab is complete.")
			return nil
		}
		cmd.Print(string(piece.Text))
	}
}

func labNewCommand() *cobra.Command {
	return &cobra.Command{Use: "new DIR", Args: cobra.ExactArgs(1), Short: "Write a small lab to start your own from", RunE: func(cmd *cobra.Command, args []string) error {
		if err := lab.Create(args[0]); err != nil {
			return err
		}
		cmd.Printf("Edit %s/lab.yaml and lesson.md.\nTo take it: playground --lessons %[1]s\nTo test it: playground lab test %[1]s\n", args[0])
		return nil
	}}
}
