package signals

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"controlplane.example/playground/backend/tap"
)

var bounds = []float64{0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.128, 0.256}

func histogram(observed ...float64) tap.Family {
	f := tap.Family{Bounds: bounds, Counts: make([]uint64, len(bounds)+1)}
	for _, value := range observed {
		first, _ := slices.BinarySearch(bounds, value)
		for i := first; i < len(f.Counts); i++ {
			f.Counts[i]++
		}
	}
	return f
}

func latencies(random *rand.Rand, n int) []float64 {
	values, typical := make([]float64, n), math.Pow(10, -4*random.Float64())
	for i := range values {
		values[i] = typical * random.ExpFloat64()
	}
	return values
}

func TestQuantileLiesInTheBucketOfTheTrueOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		old, fresh, q := latencies(random, random.IntN(300)), latencies(random, 1+random.IntN(300)), 0.01+0.99*random.Float64()
		got, ok := quantile(q, histogram(slices.Concat(old, fresh)...), histogram(old...))
		slices.Sort(fresh)
		exact := fresh[int(math.Ceil(q*float64(len(fresh))))-1]
		at, _ := slices.BinarySearch(bounds, exact)
		// Beyond the last bound, a histogram knows only that bound.
		edges := slices.Concat([]float64{0}, bounds, bounds[len(bounds)-1:])
		if !ok || got < edges[at] || got > edges[at+1]*(1+1e-9) {
			t.Fatalf("quantile %v is %v, and was estimated as %v, %v", q, exact, got, ok)
		}
		if _, ok := quantile(q, histogram(old...), histogram(old...)); ok {
			t.Fatal("no observation has a quantile")
		}
	}
}

func TestQuantileInterpolates(t *testing.T) {
	if got, _ := quantile(0.75, histogram(0.0005, 0.0005, 0.01, 0.01), tap.Family{}); math.Abs(got-0.012) > 1e-12 {
		t.Errorf("got %v, want the middle of 8 to 16 ms", got)
	}
}

func TestAResetHistogramCountsFromZero(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		fresh := latencies(random, 1+random.IntN(50))
		before := histogram(latencies(random, len(fresh)+1+random.IntN(50))...)
		got, _ := quantile(0.99, histogram(fresh...), before)
		if want, _ := quantile(0.99, histogram(fresh...), tap.Family{}); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
