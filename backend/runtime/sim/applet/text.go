package applet

import (
	"bufio"
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

func cat(c *call) {
	if !c.has("n") {
		c.inputs(func(_ string, r io.Reader) { c.copy(c, r) })
		return
	}
	n := 0
	c.eachLine(func(line string) {
		n++
		c.printf("%6d\t%s\n", n, line)
	})
}

// title names a file among several.
func (c *call) title(name string) {
	if len(c.args) > 1 && !c.has("q") {
		if name != c.args[0] {
			c.println("")
		}
		c.printf("==> %s <==\n", name)
	}
}

func head(c *call) {
	count := c.number(c.value("c", c.value("n", "10")))
	if count < 0 {
		c.unsupported("a negative count")
	}
	c.inputs(func(name string, r io.Reader) {
		if c.title(name); c.has("c") || count == 0 {
			c.copy(c, io.LimitReader(r, int64(count)))
			return
		}
		left := count
		for line := range c.lines(r) {
			c.printf("%s", line)
			if left--; left == 0 {
				return
			}
		}
	})
}

// followInterval is how often tail looks for more.
const followInterval = 250 * time.Millisecond

func tail(c *call) {
	following := c.has("f") || c.has("F")
	if !following || len(c.args) == 0 {
		c.inputs(c.printTail)
		return
	}
	files := make([]*proc.File, len(c.args))
	defer func() {
		for _, file := range files {
			file.Release()
		}
	}()
	for i, name := range c.args {
		var err error
		if files[i], err = c.Open(name, vfs.Reading); c.ok(err, "can't open '%s'", name) {
			c.printTail(name, c.Stream(files[i]))
		}
	}
	if !c.has("F") && !slices.ContainsFunc(files, func(f *proc.File) bool { return f != nil }) {
		c.fatal("no files")
	}
	if slices.Equal(c.args, []string{"/dev/null"}) {
		c.Sleep(forever)
	}
	for buffer := make([]byte, 4096); ; {
		c.Sleep(followInterval)
		for i, name := range c.args {
			regular, news := files[i] != nil && files[i].Regular != nil, "appeared"
			if regular {
				files[i].Regular.Rewind()
			}
			_, _ = io.CopyBuffer(c, c.Stream(files[i]), buffer)
			if regular && c.has("F") && c.FS.Replaced(name, files[i].Regular) {
				files[i].Release()
				files[i], news = nil, "been replaced"
			}
			if files[i] == nil && c.has("F") {
				if files[i], _ = c.Open(name, vfs.Reading); files[i] != nil {
					c.complain("%s has %s; following end of new file", name, news)
				}
			}
		}
	}
}

func (c *call) printTail(name string, r io.Reader) {
	c.title(name)
	text := c.value("c", c.value("n", "10"))
	count, fromStart := c.number(strings.TrimPrefix(text, "-")), strings.HasPrefix(text, "+")
	var kept []string
	seen, size := 0, 0
	for line := range c.lines(r) {
		switch {
		case fromStart && c.has("c"):
			c.printf("%s", line[min(len(line), max(0, count-1-seen)):])
			seen += len(line)
		case fromStart:
			if seen++; seen >= count {
				c.printf("%s", line)
			}
		default:
			c.Allocate(16 + len(line))
			if kept, size = append(kept, line), size+len(line); len(kept) > count {
				c.Allocate(-16 - len(kept[0]))
				size, kept[0], kept = size-len(kept[0]), "", kept[1:]
			}
		}
	}
	if all := strings.Join(kept, ""); c.has("c") {
		c.printf("%s", all[max(0, size-count):])
	} else {
		c.printf("%s", all)
	}
}

func wc(c *call) {
	all := !c.has("l") && !c.has("w") && !c.has("c")
	report := func(counts [3]int, name string) {
		var columns []string
		for i, flag := range []string{"l", "w", "c"} {
			if all || c.has(flag) {
				columns = append(columns, fmt.Sprintf("%9d", counts[i]))
			}
		}
		if len(columns) == 1 && len(c.args) == 1 {
			columns[0] = strings.TrimSpace(columns[0])
		}
		c.println(strings.TrimSuffix(strings.Join(append(columns, name), " "), " -"))
	}
	var total [3]int
	c.inputs(func(name string, r io.Reader) {
		var counts [3]int
		inWord, in := false, bufio.NewReader(r)
		for b, err := in.ReadByte(); err == nil; b, err = in.ReadByte() {
			space := b == ' ' || b >= '\t' && b <= '\r'
			if b == '\n' {
				counts[0]++
			} else if !space && !inWord {
				counts[1]++
			}
			counts[2], inWord = counts[2]+1, !space
		}
		report(counts, name)
		for i := range total {
			total[i] += counts[i]
		}
	})
	if len(c.args) > 1 {
		report(total, "total")
	}
}

func sortLines(c *call) {
	c.failure = 2
	from, to, bounded := strings.Cut(c.value("k", "1"), ",")
	type row struct {
		line, key string
		number    float64
	}
	var rows []row
	c.eachLine(func(line string) {
		c.Allocate(48 + 2*len(line))
		c.Step()
		r := row{line: line, key: line}
		if c.has("k") {
			fields := strings.Fields(line)
			if c.has("t") {
				fields = strings.Split(line, c.value("t", ""))
			}
			if bounded {
				fields = fields[:max(0, min(len(fields), c.number(to)))]
			}
			r.key = strings.Join(fields[max(0, min(len(fields), c.number(from)-1)):], " ")
		}
		if c.has("n") {
			digits := strings.TrimSpace(r.key)
			r.number, _ = strconv.ParseFloat(digits[:len(digits)-len(strings.TrimLeft(digits, "-.0123456789"))], 64)
			r.key = ""
		} else if c.has("f") {
			r.key = strings.ToUpper(r.key)
		}
		rows = append(rows, r)
	})
	compare := func(a, b row) int { return cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(a.key, b.key)) }
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(compare(a, b), strings.Compare(a.line, b.line)) })
	if c.has("u") {
		rows = slices.CompactFunc(rows, func(a, b row) bool { return compare(a, b) == 0 })
	}
	if c.has("r") {
		slices.Reverse(rows)
	}
	for _, r := range rows {
		c.println(r.line)
	}
}

func uniq(c *call) {
	previous, count := "", 0
	flush := func() {
		switch {
		case count == 0, count == 1 && c.has("d"), count > 1 && c.has("u"):
		case c.has("c"):
			c.printf("%7d %s\n", count, previous)
		default:
			c.println(previous)
		}
	}
	c.eachLine(func(line string) {
		if line != previous {
			flush()
			previous, count = line, 0
		}
		count++
	})
	flush()
}

func tee(c *call) {
	flag, writers := vfs.Replacing, []io.Writer{c}
	if c.has("a") {
		flag = vfs.Writing | vfs.Appending
	}
	for _, name := range c.args {
		if file, err := c.Open(name, flag); c.ok(err, "%s", name) {
			defer file.Release()
			writers = append(writers, c.Stream(file))
		}
	}
	c.copy(io.MultiWriter(writers...), c.Stdin())
}

func base64Command(c *call) {
	c.inputs(func(_ string, r io.Reader) {
		if c.has("d") {
			if _, err := io.Copy(c, base64.NewDecoder(base64.StdEncoding, r)); err != nil {
				c.fatal("truncated input")
			}
			return
		}
		wrapper := &wrapper{call: c, width: c.number(c.value("w", "76"))}
		encoder := base64.NewEncoder(base64.StdEncoding, wrapper)
		c.copy(encoder, r)
		if _ = encoder.Close(); wrapper.column > 0 {
			c.println("")
		}
	})
}

type wrapper struct {
	call          *call
	width, column int
}

func (w *wrapper) Write(p []byte) (int, error) {
	if w.width <= 0 {
		return w.call.Write(p)
	}
	w.call.Work(8 * len(p))
	out := make([]byte, 0, 2*len(p))
	for _, b := range p {
		if out, w.column = append(out, b), (w.column+1)%w.width; w.column == 0 {
			out = append(out, '\n')
		}
	}
	_, err := w.call.Write(out)
	return len(p), err
}

func checksum(c *call) {
	c.inputs(func(name string, r io.Reader) {
		hash := sha256.New()
		if c.name == "md5sum" {
			hash = md5.New()
		}
		c.copy(hash, r)
		c.printf("%x  %s\n", hash.Sum(nil), name)
	})
}
