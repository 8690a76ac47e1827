package vfs

import (
	"errors"
	"syscall"
	"testing"
)

func TestFreeKeepsNoData(t *testing.T) {
	pool := new(Pool)
	disk := pool.NewDisk(0o755)
	view := disk.View()
	if err := errors.Join(view.Mkdir("d", 0o755), view.WriteFile("d/file", []byte("data"), 0o644)); err != nil {
		t.Fatal(err)
	}
	open, err := view.Open("d/file", Reading, 0)
	if err != nil {
		t.Fatal(err)
	}
	disk.Free()
	if n, _ := open.Read(make([]byte, 4)); n > 0 || view.IsDir("d") || pool.used != 0 {
		t.Errorf("read %d bytes of a freed disk, which takes %d", n, pool.used)
	}
	if err := view.Mkdir("new", 0o755); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a freed disk grew: %v", err)
	}
}
