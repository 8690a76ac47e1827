package app

import (
	"errors"
	"flag"
	"strconv"
	"strings"
	"time"
)

func hog(a *app, flags *flag.FlagSet) func() error {
	total, step := mebibytes(256), mebibytes(16)
	flags.Var(&total, "memory", "`size` to reach and hold, such as 200Mi or 1Gi")
	flags.Var(&step, "step", "`size` to take at a time")
	every := flags.Duration("every", 500*time.Millisecond, "pause between steps")
	return func() error {
		for held := mebibytes(0); held < total; {
			more := min(step, total-held)
			a.Hold(int64(more) << 20)
			held += more
			a.logf("holding %s", &held)
			if !a.pause(*every) {
				return nil
			}
		}
		a.awaitTermination()
		return nil
	}
}

type mebibytes int64

func (m *mebibytes) String() string { return strconv.FormatInt(int64(*m), 10) + "Mi" }

func (m *mebibytes) Set(text string) error {
	digits := strings.TrimRight(text, "MGi")
	unit := map[string]uint64{"M": 1, "Mi": 1, "G": 1024, "Gi": 1024}[text[len(digits):]]
	n, err := strconv.ParseUint(digits, 10, 20)
	if err != nil || n*unit == 0 {
		return errors.New("want a size such as 200Mi or 1Gi")
	}
	*m = mebibytes(n * unit)
	return nil
}
