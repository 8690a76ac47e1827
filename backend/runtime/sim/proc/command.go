package proc

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"syscall"

	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// Command is a program with its command line.
type Command struct {
	Program Program
	Args    []string
}

const executableMagic = "\x7fELF simulated "

// Executable returns the content of a file that runs one of [Config.Programs].
func Executable(name string) []byte { return []byte(executableMagic + name + "\n") }

// DefaultPath is where commands are looked for, unless PATH says otherwise.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// ErrNotFound means that no directory of PATH has a command.
var ErrNotFound = errors.New("executable file not found in $PATH")

// LookPath returns the file that a command name stands for.
func (a Attr) LookPath(name string) (string, error) {
	runnable := func(file string) error {
		if a.FS.IsDir(file) {
			return syscall.EACCES
		}
		return a.FS.Access(file, vfs.Execute)
	}
	if strings.Contains(name, "/") {
		return name, runnable(name)
	}
	for dir := range strings.SplitSeq(cmp.Or(a.Getenv("PATH"), DefaultPath), ":") {
		if file := path.Join(dir, name); runnable(file) == nil {
			return file, nil
		}
	}
	return "", ErrNotFound
}

// Resolve finds what args would run, following a script's #! line. A file that is
// neither a program nor such a script gives ENOEXEC.
func (g *Group) Resolve(attr Attr, args []string) (Command, error) {
	for range 4 {
		file, err := attr.LookPath(args[0])
		if err != nil {
			return Command{}, err
		}
		attr.FS.User.Override = true
		head, _ := attr.FS.ReadFile(file, 256)
		line, _, _ := strings.Cut(string(head), "\n")
		if name, ok := strings.CutPrefix(line, executableMagic); ok && g.Programs[name] != nil {
			return Command{func(p *Process) int {
				p.Allocate(Size(args) + Size(p.Env))
				return g.Programs[name](p)
			}, args}, nil
		}
		line, script := strings.CutPrefix(line, "#!")
		interpreter := strings.Fields(line)
		if !script || len(interpreter) == 0 {
			return Command{}, syscall.ENOEXEC
		}
		args = slices.Concat(interpreter, []string{file}, args[1:])
	}
	return Command{}, syscall.ELOOP
}

// Size returns the bytes that texts take in memory.
func Size(texts []string) (bytes int) {
	for _, text := range texts {
		bytes += 16 + len(text)
	}
	return bytes
}

// Missing says, for a person, that a command may exist in the real image.
func Missing(name string) string {
	return "The simulated runtime has only common commands, and " + name + " is not one of them. " + Elsewhere
}
