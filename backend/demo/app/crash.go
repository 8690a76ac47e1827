package app

import "flag"

func crash(a *app, flags *flag.FlagSet) func() error {
	code := flags.Uint("code", 1, "exit code")
	after := flags.Duration("after", 0, "run for this long first")
	message := flags.String("message", "", "last words, for the log and the termination message")
	file := flags.String("message-path", "/dev/termination-log", "where the termination message goes")
	return func() error {
		if *after > 0 {
			a.logf("running for %s", *after)
			if !a.pause(*after) {
				return nil
			}
		}
		if *message != "" {
			a.logf("%s", *message)
			if err := a.WriteFile(*file, []byte(*message)); err != nil {
				a.logf("%v", err)
			}
		}
		a.logf("exiting with code %d", *code%256)
		return exitCode(*code % 256)
	}
}
