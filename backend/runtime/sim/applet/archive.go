package applet

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

func tarCommand(c *call) {
	flag, work := vfs.Reading, c.extract
	if c.has("c") {
		c.need(1, "c [-zv] [-f TARFILE] [-C DIR] FILE...")
		flag, work = vfs.Replacing, c.archive
	} else if !c.has("x") && !c.has("t") {
		c.fatal("one of c, x and t is needed")
	}
	c.with(c.value("f", "-"), flag, func(s proc.Stream) {
		dir := c.value("C", ".")
		c.must(c.FS.Access(dir+"/", vfs.Execute), "can't change directory to '%s'", dir)
		c.FS.Dir = c.FS.Abs(dir)
		work(s)
	})
}

func (c *call) archive(s proc.Stream) {
	var out io.Writer = s
	if c.has("z") {
		c.Allocate(1 << 20)
		zipped := gzip.NewWriter(s)
		defer func() { _ = zipped.Close() }()
		out = zipped
	}
	archive, listing := tar.NewWriter(out), c.Stdout()
	if c.value("f", "-") == "-" {
		listing = c.Stderr()
	}
	if slices.ContainsFunc(c.args, func(name string) bool { return strings.HasPrefix(name, "/") }) {
		c.Errorf("tar: removing leading '/' from member names\n")
	}
	for _, root := range c.args {
		c.walk(root, func(name string, info vfs.Info) {
			if c.has("z") {
				c.Work(8 * int(info.Size))
			}
			if c.ok(c.FS.Pack(archive, name, info), "%s", name) && c.has("v") {
				_, _ = io.WriteString(listing, name+"\n")
			}
		})
	}
	c.must(archive.Close(), "write error")
}

func (c *call) extract(s proc.Stream) {
	buffered := bufio.NewReader(s)
	var in io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		zipped, err := gzip.NewReader(buffered)
		c.must(err, "invalid gzip data")
		in = c.Stream(&proc.File{Read: proc.Instant(zipped.Read)})
	}
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if c.Step(); errors.Is(err, io.EOF) {
			// A writer may pad the archive, and must not be cut off.
			c.copy(io.Discard, buffered)
			return
		}
		c.must(err, "invalid archive")
		if len(c.args) > 0 && !slices.ContainsFunc(c.args, func(name string) bool { return strings.HasPrefix(header.Name+"/", name+"/") }) {
			continue
		}
		if c.has("t") || c.has("v") {
			c.println(header.Name)
		}
		if c.has("o") || c.has("no-same-owner") {
			header.Uid, header.Gid = c.FS.User.UID, c.FS.User.GID
		}
		if c.has("x") {
			c.must(c.FS.Unpack(header, archive), "can't open '%s'", header.Name)
		}
	}
}

var ddUnits = map[string]int64{"": 1, "k": 1 << 10, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9}

func dd(c *call) {
	operands := map[string]string{"if": "-", "of": "-", "bs": "512", "count": "-1", "status": ""}
	for _, arg := range c.args {
		name, value, _ := strings.Cut(arg, "=")
		if _, known := operands[name]; !known {
			c.unsupported("the operand " + name)
		}
		operands[name] = value
	}
	size := func(text string) int64 {
		digits := strings.TrimRight(text, "kKMGB")
		unit, known := ddUnits[text[len(digits):]]
		if !known {
			c.fatal("invalid number '%s'", text)
		}
		return int64(min(c.number(digits), 1<<30)) * unit
	}
	block, count := size(operands["bs"]), size(operands["count"])
	if block <= 0 {
		c.fatal("invalid number '%s'", operands["bs"])
	}
	// The real dd holds one block in memory, which exercises use to meet a limit.
	c.Hold(block)
	c.with(operands["if"], vfs.Reading, func(in proc.Stream) {
		c.with(operands["of"], vfs.Replacing, func(out proc.Stream) {
			var source io.Reader = in
			if count >= 0 {
				source = io.LimitReader(in, block*count)
			}
			n, err := io.Copy(out, source)
			if c.ok(err, "error writing '%s'", operands["of"]); operands["status"] != "none" {
				c.Errorf("%d+%d records in\n%[1]d+%[2]d records out\n", n/block, min(1, n%block))
			}
		})
	})
}
