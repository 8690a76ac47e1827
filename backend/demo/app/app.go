// Package app is the demo app that labs deploy: a web server, an admission
// webhook, a crasher, a memory hog and a load generator, a file each.
//
// It reaches the world only through a [System], so the same code runs in a real
// container and in a simulated one. It must import the standard library alone,
// since it is compiled from its embedded source with no module to draw on.
package app

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

// System is what differs between a real container and a simulated one.
type System interface {
	Listen(port int) (net.Listener, error)
	// Dial resolves the host of address as the pod does.
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	ReadFile(name string) ([]byte, error)
	WriteFile(name string, data []byte) error
	Getenv(name string) string
	Hostname() string
	// Output is safe for concurrent use.
	Output() io.Writer
	// Terminated is closed at the first SIGTERM or SIGINT.
	Terminated() <-chan struct{}
	// Hold adds to the memory in use, until the process ends.
	Hold(bytes int64)
	// Burn returns once it has used that much processor time.
	Burn(cpu time.Duration)
}

const usage = `Usage: demo COMMAND [flags]

  serve     answer HTTP requests with the pod's name and a version
  webhook   answer admission reviews over HTTPS
  crash     exit with a chosen code
  hog       take more and more memory
  load      call a URL at a steady rate

"demo COMMAND --help" lists the flags of a command.
`

// A command declares its flags, and returns what runs once they are parsed.
type command func(a *app, flags *flag.FlagSet) func() error

var commands = map[string]command{"serve": serve, "webhook": webhook, "crash": crash, "hog": hog, "load": load}

// exitCode is an error that has been reported already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Run runs the command that args name, without the program's own name, and returns
// the exit code. The end of ctx is a kill.
func Run(ctx context.Context, system System, args []string) int {
	if len(args) == 0 {
		args = []string{"serve"}
	}
	a := &app{System: system, ctx: ctx}
	name := args[0]
	if name == "help" || name == "-h" || name == "--help" {
		_, _ = io.WriteString(a.Output(), usage)
		return 0
	}
	if commands[name] == nil {
		a.logf("demo: unknown command %q\n\n%s", name, strings.TrimSpace(usage))
		return 2
	}
	flags := flag.NewFlagSet("demo "+name, flag.ContinueOnError)
	flags.SetOutput(a.Output())
	run := commands[name](a, flags)
	for rest := args[1:]; len(rest) > 0; {
		if err := flags.Parse(rest); errors.Is(err, flag.ErrHelp) {
			return 0
		} else if err != nil {
			return 2
		}
		if rest = flags.Args(); len(rest) > 0 {
			a.operands, rest = append(a.operands, rest[0]), rest[1:]
		}
	}
	if len(a.operands) > 0 && name != "load" {
		a.logf("demo %s: unexpected argument %q", name, a.operands[0])
		return 2
	}
	var code exitCode
	if err := run(); err != nil && !errors.As(err, &code) {
		a.logf("demo %s: %v", name, err)
		return 1
	}
	return int(code)
}

type app struct {
	System
	ctx      context.Context
	operands []string
}

func (a *app) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(a.Output(), format+"\n", args...)
}

// pause reports false if the process was told to end first.
func (a *app) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-a.Terminated():
	case <-a.ctx.Done():
	}
	return false
}

func (a *app) awaitTermination() {
	select {
	case <-a.Terminated():
	case <-a.ctx.Done():
	}
}
