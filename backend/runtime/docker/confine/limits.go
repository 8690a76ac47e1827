package confine

import (
	"time"

	"github.com/docker/docker/api/types/container"

	"controlplane.example/playground/backend/runtime"
)

// The limits of one container. A default applies where the pod names no limit, and
// a limit that it names is brought within the minimum and the maximum. The minimums
// are the engine's and the kernel's own.
const (
	MinMemory, DefaultMemory, MaxMemory       = 6 << 20, 1 << 30, 8 << 30
	MinMilliCPU, DefaultMilliCPU, MaxMilliCPU = 10, 1000, 8000
	// MaxProcesses counts threads too.
	MaxProcesses = 1024
)

func limits(r runtime.Resources) container.Resources {
	const period = int64(100 * time.Millisecond / time.Microsecond)
	memory := within(r.MemoryLimit, MinMemory, DefaultMemory, MaxMemory)
	return container.Resources{
		// MemorySwap includes Memory, so there is no swap.
		Memory: memory, MemorySwap: memory,
		CPUPeriod: period, CPUQuota: within(r.MilliCPULimit, MinMilliCPU, DefaultMilliCPU, MaxMilliCPU) * period / 1000,
		CPUShares: within(r.MilliCPURequest, 2, 2, MaxMilliCPU) * 1024 / 1000,
		PidsLimit: new(int64(MaxProcesses)),
	}
}

func within(n, least, otherwise, most int64) int64 {
	if n <= 0 {
		return otherwise
	}
	return min(max(n, least), most)
}
