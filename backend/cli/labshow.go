package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func showLab(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
	state, err := openLab(cmd, dir)
	if err != nil {
		return err
	}
	prose := func(heading string, text []wire.Prose) {
		if len(text) > 0 {
			cmd.Print(heading, wire.PlainText(text))
		}
	}
	step := state.Steps[len(state.Steps)-1]
	if len(state.Steps) == 1 {
		cmd.Printf("# %s\n\n", state.Lab.Title)
		for _, notice := range state.Notices {
			cmd.Printf("%s\n\n", notice)
		}
		prose("", state.Situation)
	}
	cmd.Printf("## Step %d of %d: %s\n\n", len(state.Steps), state.Lab.Steps, step.Title)
	prose("", step.Text)
	showOptions(cmd, step)
	for _, hint := range step.Hints {
		prose("Hint: ", hint.Text)
	}
	prose("Solution:\n\n", step.Solution)
	for _, verdict := range step.Checks {
		cmd.Println(verdict)
	}
	cmd.Println()
	for _, i := range step.Reveals {
		cmd.Printf("Your prediction in step %d:\n", i+1)
		showOptions(cmd, state.Steps[i])
	}
	prose("", step.Why)
	for _, fact := range step.Facts {
		cmd.Printf("%s\n\n", fact)
	}
	if state.Phase != wire.LabComplete {
		cmd.Println(whatNow(step))
		return nil
	}
	prose("## Debrief\n\n", state.Debrief)
	if state.Next != nil {
		cmd.Printf("Next: playground lab start %s\n", state.Next.ID)
	}
	return nil
}

func showOptions(cmd *cobra.Command, step wire.LabStep) {
	for i, option := range step.Options {
		cmd.Printf("%d. %s%s", i+1, option.Place, strings.TrimSpace(wire.PlainText(option.Text)))
		if option.Chosen {
			cmd.Print(" (your answer)")
		}
		if option.Judged {
			cmd.Printf("\n   %s %s", map[bool]string{true: "Right.", false: "Wrong."}[option.Right], strings.TrimSpace(wire.PlainText(option.Why)))
		}
		cmd.Println()
	}
}

func whatNow(step wire.LabStep) string {
	switch {
	case step.Passed:
		return "Go on with: playground lab next"
	case step.Kind == wire.KindDo:
		return "The checks run by themselves. For help: playground lab hint"
	case step.Kind == wire.KindDiagnose:
		return "Answer with: playground lab answer " + strings.Join(step.Places, "|")
	}
	return "Answer with: playground lab answer NUMBER"
}
