package shell

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// redirect reports whether all redirections worked. Unless they are for good, the
// caller undoes them with restore.
func (sh *shell) redirect(redirects []*syntax.Redirect, forGood bool) bool {
	if len(redirects) > 0 && !forGood {
		sh.p.Files.Retain()
		sh.saved = append(sh.saved, sh.p.Files)
	}
	for _, r := range redirects {
		if r.Op == syntax.DplOut && r.N == nil && strings.Contains(r.Word.Lit(), "/") {
			r = &syntax.Redirect{Op: syntax.RdrAll, Word: r.Word}
		}
		fd := 1
		if r.N != nil {
			fd = descriptor(r.N.Value)
		} else if strings.HasPrefix(r.Op.String(), "<") {
			fd = 0
		}
		file, ok := sh.open(r)
		if !ok {
			return false
		}
		sh.p.Files[fd].Release()
		if sh.p.Files[fd] = file; r.Op == syntax.RdrAll || r.Op == syntax.AppAll {
			sh.p.Files[2].Release()
			sh.p.Files[2] = file.Retain()
		}
	}
	return true
}

func (sh *shell) restore(mark int) {
	for top := len(sh.saved) - 1; top >= mark; top-- {
		sh.p.Files.Release()
		sh.p.Files, sh.saved = sh.saved[top], sh.saved[:top]
	}
}

func descriptor(text string) int {
	fd, err := strconv.Atoi(text)
	if err != nil || fd < 0 || fd >= len(proc.Files{}) {
		fail("%s: bad file descriptor", text)
	}
	return fd
}

var openFlags = map[syntax.RedirOperator]vfs.Flag{
	syntax.RdrIn: vfs.Reading, syntax.RdrInOut: vfs.Reading | vfs.Writing,
	syntax.RdrOut: vfs.Replacing, syntax.RdrClob: vfs.Replacing, syntax.RdrAll: vfs.Replacing,
	syntax.AppOut: vfs.Writing | vfs.Appending, syntax.AppAll: vfs.Writing | vfs.Appending,
}

func (sh *shell) open(r *syntax.Redirect) (file *proc.File, ok bool) {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		return textFile(sh.document(r)), true
	}
	word := sh.literal(r.Word)
	switch r.Op {
	case syntax.WordHdoc:
		return textFile(word + "\n"), true
	case syntax.DplIn, syntax.DplOut:
		if word == "-" {
			return nil, true
		}
		if file = sh.p.Files[descriptor(word)].Retain(); file == nil {
			sh.complain("%s: Bad file descriptor", word)
		}
		return file, file != nil
	}
	file, err := sh.p.Open(word, openFlags[r.Op])
	if err != nil && r.Op == syntax.RdrIn {
		sh.complain("can't open %s: %s", word, proc.Describe(err))
	} else if errors.Is(err, syscall.ENOENT) {
		sh.complain("can't create %s: nonexistent directory", word)
	} else if err != nil {
		sh.complain("can't create %s: %s", word, proc.Describe(err))
	}
	return file, err == nil
}

func textFile(text string) *proc.File {
	var mu sync.Mutex
	reader := strings.NewReader(text)
	return &proc.File{Read: func(_ context.Context, p []byte) (int, error) {
		mu.Lock()
		defer mu.Unlock()
		return reader.Read(p)
	}}
}
