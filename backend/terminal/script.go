package terminal

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// outputPeriod is how often a script's output is passed on.
const outputPeriod = 50 * time.Millisecond

// Scripted is a bash with no screen and no input, which keeps its variables and jobs
// from one script to the next. It runs one at a time.
type Scripted struct {
	cmd     *exec.Cmd
	orders  io.Writer
	mark    string
	scratch string
	// codes has each script's result, and closes when the shell has exited.
	codes chan int
}

// Scripted starts one in a folder, with env added to a terminal's environment. Its own
// files go under scratch.
func (s *Shells) Scripted(dir, scratch string, env ...string) (*Scripted, error) {
	sh := &Scripted{cmd: exec.Command("bash", "-s"), mark: s.mark() + rand.Text(), codes: make(chan int, 1)}
	sh.cmd.Dir, sh.cmd.Env = dir, append(append(s.Env(), env...), sh.mark, "TERM=dumb")
	sh.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	if sh.scratch, err = os.MkdirTemp(scratch, "script"); err != nil {
		return nil, err
	}
	if sh.orders, err = sh.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := sh.cmd.StdoutPipe()
	if err == nil {
		err = sh.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("labs need bash: %w", err)
	}
	go func() {
		defer close(sh.codes)
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			code, _ := strconv.Atoi(lines.Text())
			sh.codes <- code
		}
	}()
	// The shell's own output is kept for the results, even if a script exits.
	_, err = io.WriteString(sh.orders, `exec 9>&1 >/dev/null; trap '_failed=$?' ERR`+"\n")
	return sh, err
}

// Run returns the exit code of the script's last command that failed. After an error, or
// with exited, the shell is of no more use.
func (sh *Scripted) Run(ctx context.Context, script string, output io.Writer) (code int, exited bool, _ error) {
	file := filepath.Join(sh.scratch, "script")
	if err := os.WriteFile(file, []byte(script+"\n"), 0o600); err != nil {
		return 0, false, err
	}
	// A file and no pipe, so that a job which outlives its script is never held up.
	printed, err := os.CreateTemp(sh.scratch, "output")
	if err != nil {
		return 0, false, err
	}
	defer os.Remove(printed.Name())
	defer printed.Close()
	_, _ = fmt.Fprintf(sh.orders, "_failed=0; . %s >>%s 2>&1 </dev/null 9>&-; echo $_failed >&9\n", shellescape.Quote(file), shellescape.Quote(printed.Name()))
	for ticks := time.Tick(outputPeriod); ; {
		var ended, alive bool
		select {
		case code, alive = <-sh.codes:
			ended = true
		case <-ticks:
		case <-ctx.Done():
			return 0, false, ctx.Err()
		}
		if ended && !alive {
			sh.Close()
			code = sh.cmd.ProcessState.ExitCode()
		}
		if _, err := io.Copy(output, printed); err != nil || ended {
			return code, ended && !alive, err
		}
	}
}

// Close kills the shell and its jobs.
func (sh *Scripted) Close() {
	if sh.cmd.ProcessState == nil {
		killJobs(sh.cmd.Process.Pid, sh.mark)
		_ = sh.cmd.Wait()
		os.RemoveAll(sh.scratch)
	}
}
