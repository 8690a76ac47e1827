package applet

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// walk visits a tree, and complains of what it cannot read.
func (c *call) walk(root string, visit func(name string, info vfs.Info)) {
	_ = c.FS.Walk(root, func(name string, info vfs.Info, err error) error {
		if c.Step(); c.ok(err, "%s", name) {
			visit(name, info)
		}
		return nil
	})
}

// each visits files, and what is below them too with -R.
func (c *call) each(names []string, visit func(name string, info vfs.Info) error) {
	for _, name := range names {
		if c.has("R") && c.FS.IsDir(name) {
			c.walk(name+"/", func(name string, info vfs.Info) {
				if info.Target == "" {
					c.ok(visit(name, info), "%s", name)
				}
			})
		} else if info, err := c.FS.Stat(name); c.ok(err, "%s", name) {
			c.ok(visit(name, info), "%s", name)
		}
	}
}

func touch(c *call) {
	c.need(1, "[-c] FILE...")
	for _, name := range c.args {
		err := c.FS.Touch(name, time.Now())
		if errors.Is(err, syscall.ENOENT) {
			if err = nil; !c.has("c") {
				err = c.FS.WriteFile(name, nil, 0o666)
			}
		}
		c.ok(err, "%s", name)
	}
}

func mkdir(c *call) {
	c.need(1, "[-m MODE] [-p] DIRECTORY...")
	create := c.FS.Mkdir
	if c.has("p") {
		create = c.FS.MkdirAll
	}
	for _, name := range c.args {
		if c.Step(); c.ok(create(name, 0o777), "can't create directory '%s'", name) && c.has("m") {
			c.ok(c.FS.Chmod(name, c.mode(c.value("m", ""), 0o777)), "%s", name)
		}
	}
}

func mktemp(c *call) {
	name := strings.TrimRight(append(c.args, "/tmp/tmp.")[0], "X") + rand.Text()[:6]
	if c.has("d") {
		c.must(c.FS.Mkdir(name, 0o700), "%s", name)
	} else {
		c.must(c.FS.WriteFile(name, nil, 0o600), "%s", name)
	}
	c.println(name)
}

func rmdir(c *call) {
	c.need(1, "DIRECTORY...")
	for _, name := range c.args {
		info, err := c.FS.Lstat(name)
		if err == nil && !info.Mode.IsDir() {
			err = syscall.ENOTDIR
		} else if err == nil {
			err = c.FS.Remove(name)
		}
		c.ok(err, "'%s'", name)
	}
}

func rm(c *call) {
	if !c.has("f") {
		c.need(1, "[-rf] FILE...")
	}
	for _, name := range c.args {
		switch info, err := c.FS.Lstat(name); {
		case path.Base(name) == "." || path.Base(name) == "..":
			c.complain("can't remove '.' or '..'")
		case errors.Is(err, syscall.ENOENT) && c.has("f"), !c.ok(err, "can't remove '%s'", name):
		case info.Mode.IsDir() && !c.has("r"):
			c.complain("'%s' is a directory", name)
		default:
			c.removeAll(name)
		}
	}
}

func (c *call) removeAll(root string) {
	var names []string
	c.walk(root, func(name string, _ vfs.Info) { names = append(names, name) })
	for _, name := range slices.Backward(names) {
		c.ok(c.FS.Remove(name), "can't remove '%s'", name)
	}
}

// pairs visits each source with its destination, which is inside the last operand if
// that is a directory.
func (c *call) pairs(visit func(from, to string)) {
	c.need(2, "SOURCE... DEST")
	sources, target := c.args[:len(c.args)-1], c.args[len(c.args)-1]
	info, _ := c.FS.Lstat(target)
	inside := c.FS.IsDir(target) && (!c.has("n") || info.Target == "")
	if len(sources) > 1 && !inside {
		c.fatal("'%s' is not a directory", target)
	}
	for _, from := range sources {
		if c.Step(); inside {
			visit(from, path.Join(target, path.Base(from)))
		} else {
			visit(from, target)
		}
	}
}

func cp(c *call) {
	c.pairs(func(from, to string) {
		if c.FS.IsDir(from) && !c.has("r") && !c.has("a") {
			c.complain("omitting directory '%s'", from)
		} else {
			c.copyTree(from, to, c.has("L") || !c.has("r") && !c.has("a"), c.has("p") || c.has("a"))
		}
	})
}

func (c *call) copyTree(from, to string, follow, preserve bool) {
	c.Step()
	info, err := c.FS.Lstat(from)
	if follow {
		info, err = c.FS.Stat(from)
	}
	if c.has("v") {
		c.printf("'%s' -> '%s'\n", from, to)
	}
	switch {
	case !c.ok(err, "can't stat '%s'", from):
		return
	case c.FS.Abs(from) == c.FS.Abs(to):
		c.complain("'%s' and '%s' are the same file", from, to)
	case strings.HasPrefix(c.FS.Abs(to), strings.TrimSuffix(c.FS.Abs(from), "/")+"/"):
		c.complain("recursion detected, omitting directory '%s'", from)
	case info.Target != "":
		_ = c.FS.Remove(to)
		c.ok(c.FS.Symlink(info.Target, to), "can't create symlink '%s'", to)
		return
	case info.Mode.IsDir():
		entries, err := c.FS.ReadDir(from)
		if !c.ok(err, "can't open '%s'", from) || !c.FS.IsDir(to) && !c.ok(c.FS.Mkdir(to, info.Mode.Perm()|0o700), "can't create directory '%s'", to) {
			return
		}
		for _, entry := range entries {
			c.copyTree(from+"/"+entry.Name, to+"/"+entry.Name, follow, preserve)
		}
	default:
		c.with(from, vfs.Reading, func(in proc.Stream) {
			if file, err := c.FS.Open(to, vfs.Writing, info.Mode.Perm()); c.ok(err, "can't create '%s'", to) {
				_ = file.Close()
				c.with(to, vfs.Replacing, func(out proc.Stream) { c.copy(out, in) })
			}
		})
	}
	if preserve {
		_, _, _ = c.FS.Chown(to, info.UID, info.GID), c.FS.Chmod(to, info.Mode), c.FS.Touch(to, info.Modified)
	}
}

func mv(c *call) {
	c.pairs(func(from, to string) {
		if err := c.FS.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
			c.ok(err, "can't rename '%s'", from)
		} else if c.copyTree(from, to, false, true); c.status == 0 {
			c.removeAll(from)
		}
	})
}

func ln(c *call) {
	link := c.FS.Link
	if c.has("s") {
		link = c.FS.Symlink
	}
	if len(c.args) == 1 {
		c.args = append(c.args, ".")
	}
	c.pairs(func(from, to string) {
		if c.has("f") {
			_ = c.FS.Remove(to)
		}
		c.ok(link(from, to), "%s", to)
	})
}

func readlink(c *call) {
	c.need(1, "FILE")
	if info, _ := c.FS.Lstat(c.args[0]); info.Target != "" {
		c.println(info.Target)
	} else {
		c.status = 1
	}
}

func chmod(c *call) {
	if len(c.args) > 0 && c.args[0] == "-R" {
		c.args, c.flags["R"] = c.args[1:], []string{}
	}
	c.need(2, "[-R] MODE FILE...")
	c.each(c.args[1:], func(name string, info vfs.Info) error { return c.FS.Chmod(name, c.mode(c.args[0], info.Mode)) })
}

var modeClause = regexp.MustCompile(`^([ugoa]*)([-+=])([rwxXst]*)$`)

// mode applies an octal or symbolic mode.
func (c *call) mode(text string, old fs.FileMode) fs.FileMode {
	if bits, err := strconv.ParseUint(text, 8, 12); err == nil {
		return vfs.Perm(uint32(bits))
	}
	bits := vfs.Bits(old)
	masks := map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777, 'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000}
	if old.IsDir() || bits&0o111 != 0 {
		masks['X'] = 0o111
	}
	union := func(letters string) (mask uint32) {
		for _, letter := range letters {
			mask |= masks[letter]
		}
		return mask
	}
	for clause := range strings.SplitSeq(text, ",") {
		parts := modeClause.FindStringSubmatch(clause)
		if parts == nil {
			c.fatal("invalid mode '%s'", text)
		}
		who := union(parts[1])
		if who == 0 {
			who = 0o7777 &^ uint32(c.FS.Umask)
		}
		switch rights := who & union(parts[3]); parts[2] {
		case "+":
			bits |= rights
		case "-":
			bits &^= rights
		default:
			bits = bits&^who | rights
		}
	}
	return vfs.Perm(bits)
}

func chown(c *call) {
	c.need(2, "[-R] USER[:GROUP] FILE...")
	user, group, _ := strings.Cut(c.args[0], ":")
	c.each(c.args[1:], func(name string, info vfs.Info) error {
		return c.FS.Chown(name, c.accountID(users, user, info.UID), c.accountID(groups, group, info.GID))
	})
}

func basename(c *call) {
	c.need(1, "FILE [SUFFIX]")
	c.println(strings.TrimSuffix(path.Base(c.args[0]), append(c.args, "")[1]))
}

func dirname(c *call) {
	c.need(1, "FILENAME")
	c.println(path.Dir(path.Clean(c.args[0])))
}
