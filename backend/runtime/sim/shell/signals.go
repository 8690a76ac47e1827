package shell

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// catch has runTraps act on a signal.
func (sh *shell) catch(signal syscall.Signal) {
	sh.p.Handle(signal, func() {
		sh.pending.Or(1 << signal)
		select {
		case sh.wake <- struct{}{}:
		default:
		}
	})
}

// runTraps is called between commands: as in a real shell, a trap waits for the one
// in the foreground.
func (sh *shell) runTraps() {
	for sh.pending.Load() != 0 && sh.leaving == "" {
		signal := syscall.Signal(bits.TrailingZeros32(sh.pending.Load()))
		sh.pending.And(^(1 << signal))
		action, trapped := sh.traps[signal]
		if !trapped {
			panic(failure{status: 128 + int(signal)})
		}
		status := sh.status
		sh.script(action, false)
		sh.status = status
	}
}

// untilSignal returns a context that ends when a signal is caught.
func (sh *shell) untilSignal() (context.Context, context.CancelFunc) {
	if len(sh.traps) == 0 && !sh.interactive {
		return sh.p.Context(), func() {}
	}
	ctx, cancel := context.WithCancel(sh.p.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		for sh.pending.Load() == 0 && ctx.Err() == nil {
			select {
			case <-sh.wake:
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() {
		cancel()
		<-done
	}
}

func (sh *shell) trap(args []string) (status int) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		for _, signal := range slices.Sorted(maps.Keys(sh.traps)) {
			write(sh.p, "trap -- '"+sh.traps[signal]+"' "+proc.SignalNames[signal]+"\n")
		}
		return 0
	} else if len(args) == 1 {
		args = []string{"-", args[0]}
	}
	for _, name := range args[1:] {
		switch signal, ok := proc.ParseSignal(name); {
		case !ok:
			sh.complain("trap: %s: invalid signal specification", name)
			status = 1
		case args[0] == "-":
			delete(sh.traps, signal)
			if !sh.interactive || signal != syscall.SIGINT {
				sh.p.Handle(signal, nil)
			}
		case args[0] == "":
			sh.traps[signal] = ""
			sh.p.Handle(signal, func() {})
		default:
			sh.traps[signal] = args[0]
			sh.catch(signal)
		}
	}
	return status
}

func (sh *shell) wait(args []string) (status int) {
	ctx, cancel := sh.untilSignal()
	defer cancel()
	if len(args) > 0 {
		status = 127
	}
	sh.p.Settle()
	for _, job := range sh.jobs {
		named := slices.Contains(args, strconv.Itoa(job.PID))
		if !named && len(args) > 0 {
			continue
		}
		select {
		case <-job.Done():
			if named {
				status = job.Code()
			}
		case <-ctx.Done():
			sh.p.Check()
			return 128 + bits.TrailingZeros32(sh.pending.Load())
		}
	}
	if len(args) == 0 {
		sh.jobs = nil
	}
	return status
}

func kill(p *proc.Process, args []string) (status int) {
	name := "TERM"
	switch {
	case len(args) > 0 && args[0] == "-l":
		return write(p, strings.Join(proc.SignalNames[1:], "\n")+"\n")
	case len(args) > 1 && args[0] == "-s":
		name, args = args[1], args[2:]
	case len(args) > 0 && strings.HasPrefix(args[0], "-"):
		name, args = args[0][1:], args[1:]
	}
	signal, ok := proc.ParseSignal(name)
	if !ok {
		p.Errorf("kill: bad signal name '%s'\n", name)
		return 1
	} else if len(args) == 0 {
		p.Errorf("kill: you need to specify whom to kill\n")
		return 1
	}
	processes := p.Namespace.Processes()
	for _, arg := range args {
		if strings.HasPrefix(arg, "%") {
			p.Errorf("kill: the simulated shell does not support job numbers such as %s; $! is the last job's process. %s\n", arg, proc.Elsewhere)
			return 1
		}
		i := slices.IndexFunc(processes, func(other *proc.Process) bool { return strconv.Itoa(other.PID) == arg })
		err := error(syscall.ESRCH)
		if i >= 0 {
			err = p.Send(processes[i], signal)
		}
		if err != nil {
			p.Errorf("kill: can't kill pid %s: %s\n", arg, proc.Describe(err))
			status = 1
		}
	}
	p.Check()
	return status
}
