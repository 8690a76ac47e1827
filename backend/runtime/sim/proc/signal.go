package proc

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// SignalNames lists the signals by their numbers on Linux, whatever the host is.
// Those of package syscall that are used here have the same number everywhere.
var SignalNames = strings.Fields(`EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM
	STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS`)

// harmless are the signals that end no process. Stopping one is not simulated.
var harmless = strings.Fields("EXIT CHLD CONT STOP TSTP TTIN TTOU URG WINCH")

// ParseSignal reads a name such as TERM or SIGTERM, or a number.
func ParseSignal(text string) (syscall.Signal, bool) {
	n, err := strconv.Atoi(text)
	if err != nil {
		n = slices.Index(SignalNames, strings.TrimPrefix(strings.ToUpper(text), "SIG"))
	}
	return syscall.Signal(n), n >= 0 && n < len(SignalNames)
}

type killedBy syscall.Signal

func (s killedBy) Error() string { return "killed by signal " + SignalNames[s] }

func (p *Process) kill(signal syscall.Signal) { p.cancel(killedBy(signal)) }

// Handle has the sender of a signal call handler, which must not block. A nil
// handler brings the default back.
func (p *Process) Handle(signal syscall.Signal, handler func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.handlers == nil {
		p.handlers = map[syscall.Signal]func(){}
	}
	p.handlers[signal] = handler
}

// Signal sends a signal. Even SIGKILL leaves PID 1 alone: see [Group.Kill].
func (p *Process) Signal(signal syscall.Signal) {
	p.mu.Lock()
	handler := p.handlers[signal]
	p.mu.Unlock()
	if handler != nil && signal != syscall.SIGKILL && signal != 0 {
		handler()
	} else if p.PID != 1 && !slices.Contains(harmless, SignalNames[signal]) {
		p.kill(signal)
	}
}

// Send signals another process, if the user may.
func (p *Process) Send(to *Process, signal syscall.Signal) error {
	if p.UID != 0 && p.UID != to.UID {
		return syscall.EPERM
	}
	to.Signal(signal)
	return nil
}

// KillTree kills the process and those of its descendants whose parents are alive.
func (p *Process) KillTree() {
	p.kill(syscall.SIGKILL)
	doomed := map[int]bool{p.PID: true}
	for _, other := range p.Namespace.Processes() {
		if doomed[other.PPID] {
			doomed[other.PID] = true
			other.kill(syscall.SIGKILL)
		}
	}
}
