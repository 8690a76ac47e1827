package applet

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/vfs"
)

func ls(c *call) {
	if len(c.args) == 0 {
		c.args = []string{"."}
	}
	var files []vfs.Info
	var dirs []string
	for _, name := range slices.Sorted(slices.Values(c.args)) {
		info, err := c.FS.Lstat(name)
		if info.Name = name; !c.ok(err, "%s", name) {
			continue
		}
		if c.FS.IsDir(name) && !c.has("d") && (info.Target == "" || !c.has("l")) {
			dirs = append(dirs, name)
		} else {
			files = append(files, info)
		}
	}
	c.list("", files)
	for i, dir := range dirs {
		if i > 0 || len(files) > 0 {
			c.println("")
		}
		c.listDir(dir)
	}
}

func (c *call) listDir(dir string) {
	if c.Step(); len(c.args) > 1 || c.has("R") {
		c.println(dir + ":")
	}
	entries, err := c.FS.ReadDir(dir)
	if !c.ok(err, "can't open '%s'", dir) {
		return
	}
	entries = slices.DeleteFunc(entries, func(e vfs.Info) bool { return e.Name[0] == '.' && !c.has("a") && !c.has("A") })
	dir = strings.TrimSuffix(dir, "/") + "/"
	shown := slices.Clone(entries)
	if c.has("a") {
		self, _ := c.FS.Stat(dir + ".")
		parent, _ := c.FS.Stat(dir + "..")
		shown = slices.Insert(shown, 0, self, parent)
	}
	if c.has("l") {
		var total int64
		for _, entry := range shown {
			if entry.Target == "" {
				total += (entry.Size + 4095) / 4096 * 4
			}
		}
		c.printf("total %d\n", total)
	}
	c.list(dir, shown)
	for _, entry := range entries {
		if c.has("R") && entry.Mode.IsDir() {
			c.println("")
			c.listDir(dir + entry.Name)
		}
	}
}

func (c *call) list(dir string, entries []vfs.Info) {
	if c.has("t") {
		slices.SortStableFunc(entries, func(a, b vfs.Info) int { return b.Modified.Compare(a.Modified) })
	}
	if c.has("r") {
		slices.Reverse(entries)
	}
	var names []string
	for _, e := range entries {
		name := e.Name
		if c.has("L") {
			if target, err := c.FS.Stat(dir + name); err == nil {
				e = target
			}
		}
		if c.has("F") {
			name += map[fs.FileMode]string{fs.ModeDir: "/", fs.ModeSymlink: "@"}[e.Mode.Type()]
		}
		if !c.has("l") && !c.has("n") {
			names = append(names, name)
			continue
		}
		c.Step()
		user, group, size := c.accountName(users, e.UID), c.accountName(groups, e.GID), strconv.FormatInt(e.Size, 10)
		if c.has("n") {
			user, group = strconv.Itoa(e.UID), strconv.Itoa(e.GID)
		}
		if c.has("h") && e.Size >= 1<<20 {
			size = fmt.Sprintf("%.1fM", float64(e.Size)/(1<<20))
		} else if c.has("h") && e.Size >= 1<<10 {
			size = fmt.Sprintf("%.1fK", float64(e.Size)/(1<<10))
		}
		if e.Target != "" {
			name += " -> " + e.Target
		}
		c.printf("%s %4d %-8s %-8s %9s %s %s\n", modeText(e.Mode), e.Links, user, group, size, e.Modified.UTC().Format("Jan _2 15:04"), name)
	}
	c.columns(names)
}

// columns fills the width of a terminal, and otherwise prints a name a line.
func (c *call) columns(names []string) {
	width, rows := 0, len(names)
	for _, name := range names {
		width = max(width, len(name)+2)
	}
	if c.Files[1].IsTerminal() && !c.has("1") && rows > 0 {
		screen := 80
		if size := c.Files[1].Size.Load(); size != nil {
			screen = cmp.Or(int(size.Width), screen)
		}
		across := max(1, screen/width)
		rows = (len(names) + across - 1) / across
	}
	for row := range rows {
		line, i := "", row
		for ; i+rows < len(names); i += rows {
			line += fmt.Sprintf("%-*s", width, names[i])
		}
		c.println(line + names[i])
	}
}

func modeText(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	text[0] = cmp.Or(map[fs.FileMode]byte{fs.ModeDir: 'd', fs.ModeSymlink: 'l', fs.ModeDevice: 'c'}[mode.Type()], '-')
	for i, flag := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if at := &text[3+3*i]; mode&flag != 0 && *at == 'x' {
			*at = "sst"[i]
		} else if mode&flag != 0 {
			*at = "SST"[i]
		}
	}
	return string(text)
}

var percent = regexp.MustCompile(`%.`)

func stat(c *call) {
	c.need(1, "[-L] [-c FORMAT] FILE...")
	look := c.FS.Lstat
	if c.has("L") {
		look = c.FS.Stat
	}
	format := c.value("c", "  File: %n\n  Size: %s\t%F\nAccess: (%a/%A)  Uid: (%u/%U)   Gid: (%g/%G)\nModify: %y")
	for _, name := range c.args {
		info, err := look(name)
		if !c.ok(err, "can't stat '%s'", name) {
			continue
		}
		values := map[string]any{
			"%n": name, "%s": info.Size, "%a": fmt.Sprintf("%o", vfs.Bits(info.Mode)), "%A": modeText(info.Mode), "%h": info.Links,
			"%u": info.UID, "%g": info.GID, "%U": c.accountName(users, info.UID), "%G": c.accountName(groups, info.GID),
			"%Y": info.Modified.Unix(), "%y": info.Modified.UTC().Format("2006-01-02 15:04:05.000000000 -0700"), "%%": "%",
			"%F": map[fs.FileMode]string{0: "regular file", fs.ModeDir: "directory", fs.ModeSymlink: "symbolic link", fs.ModeDevice: "character special file"}[info.Mode.Type()],
		}
		c.println(c.format(format, values))
	}
}

// format fills in directives such as %n.
func (c *call) format(format string, values map[string]any) string {
	if len(format) > maxPattern {
		c.unsupported("a format of over 4096 bytes")
	}
	return percent.ReplaceAllStringFunc(format, func(directive string) string {
		if values[directive] == nil {
			c.unsupported("the format " + directive)
		}
		return fmt.Sprint(values[directive])
	})
}

func find(c *call) {
	tests := slices.IndexFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if tests < 0 {
		tests = len(c.args)
	}
	roots, want := c.args[:tests], map[string]string{"-name": "*", "-maxdepth": "1000", "-type": ""}
	for pair := range slices.Chunk(c.args[tests:], 2) {
		if _, known := want[pair[0]]; !known || len(pair) < 2 {
			c.unsupported("tests other than -name, -type and -maxdepth")
		}
		want[pair[0]] = pair[1]
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		c.walk(root, func(name string, info vfs.Info) {
			named, _ := path.Match(want["-name"], strings.ReplaceAll(info.Name, "/", "."))
			depth := strings.Count(strings.TrimSuffix(name, "/"), "/") - strings.Count(strings.TrimSuffix(root, "/"), "/")
			if kind := strings.Replace(modeText(info.Mode)[:1], "-", "f", 1); named && depth <= c.number(want["-maxdepth"]) && kind == cmp.Or(want["-type"], kind) {
				c.println(name)
			}
		})
	}
}
