package main

import (
	"os"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// rendererMemory is the resident size, in bytes, of the largest Chromium renderer
// below this process. The others hold blank pages.
func rendererMemory() (largest float64, _ error) {
	all, err := process.Processes()
	for _, p := range all {
		command, _ := p.Cmdline()
		if memory, err := p.MemoryInfo(); err == nil && strings.Contains(command, "--type=renderer") && isOurs(p) {
			largest = max(largest, float64(memory.RSS))
		}
	}
	return largest, err
}

func isOurs(p *process.Process) bool {
	parent, err := p.Parent()
	return err == nil && (int(parent.Pid) == os.Getpid() || isOurs(parent))
}
