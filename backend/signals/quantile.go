package signals

import "controlplane.example/playground/backend/tap"

// quantile estimates a quantile of what a histogram observed since it held before,
// as Prometheus's histogram_quantile does. It is false if that is nothing.
func quantile(q float64, now, before tap.Family) (float64, bool) {
	if len(now.Bounds) == 0 || len(now.Counts) != len(now.Bounds)+1 {
		return 0, false
	}
	counts := increase(now.Counts, before.Counts)
	rank := q * float64(counts[len(now.Bounds)])
	if rank == 0 {
		return 0, false
	}
	var lower, below float64
	for i, upper := range now.Bounds {
		within := float64(counts[i])
		if within >= rank {
			return lower + (upper-lower)*(rank-below)/(within-below), true
		}
		lower, below = upper, within
	}
	return lower, true
}

// increase subtracts cumulative counts. If any bucket has shrunk, the histogram
// was reset, and all that it holds is new.
func increase(now, before []uint64) []uint64 {
	if len(before) != len(now) {
		return now
	}
	counts := make([]uint64, len(now))
	for i := range now {
		if counts[i] = now[i] - before[i]; now[i] < before[i] || i > 0 && counts[i] < counts[i-1] {
			return now
		}
	}
	return counts
}
