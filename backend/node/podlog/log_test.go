package podlog

import (
	"bytes"
	"fmt"
	"math/rand"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"testing/synctest"
	"time"
)

func next(t *testing.T, s *Series, text string) *Log {
	t.Helper()
	log, err := s.Next()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(log.Close)
	_, _ = log.Write([]byte(text))
	return log
}

func read(t *testing.T, log *Log, q Query) string {
	t.Helper()
	var out bytes.Buffer
	if err := log.Copy(t.Context(), &out, q); err != nil {
		t.Error(err)
	}
	return out.String()
}

func TestTailIsTheLastLinesHoweverTheyWereWrittenAndRotated(t *testing.T) {
	const limit = 1024
	property := func(lengths []uint8, chunk, n uint8) bool {
		dir := t.TempDir()
		series := Open(dir, "c")
		series.limit = limit
		log := next(t, series, "")
		var lines []string
		for i, length := range lengths {
			lines = append(lines, fmt.Sprintf("%d P %s\n", i, strings.Repeat("x", int(length%60))))
		}
		all := strings.Join(lines, "")
		for piece := range slices.Chunk([]byte(all), int(chunk)+1) {
			_, _ = log.Write(piece)
		}
		log.Close()

		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if info, err := file.Info(); err != nil || info.Size() > limit {
				return false
			}
		}
		tail := int(n % 9) // one file holds at least this many
		want := strings.Join(lines[max(len(lines)-tail, 0):], "")
		return len(files) <= 2 && strings.HasSuffix(all, read(t, log, Query{})) &&
			read(t, log, Query{Tail: new(int64(tail))}) == want
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestLongAndUnfinishedLinesComeBackUnchanged(t *testing.T) {
	text := strings.Repeat("x", 3*lineLimit+5) + "\n\nprompt> "
	log := next(t, Open(t.TempDir(), "c"), text)
	log.Close()
	if got := read(t, log, Query{}); got != text {
		t.Errorf("got %d bytes that differ from the %d written", len(got), len(text))
	}
	stamps := regexp.MustCompile(`\d{4}-\S+Z `).FindAllString(read(t, log, Query{Timestamps: true}), -1)
	if len(stamps) != 3 {
		t.Errorf("got %d timestamps for 3 lines", len(stamps))
	}
	if got := read(t, log, Query{LimitBytes: 4}); got != "xxxx" {
		t.Errorf("limited to 4 bytes: %q", got)
	}
}

func TestFollowCrossesRotationsAndEndsWithTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		series := Open(t.TempDir(), "c")
		series.limit = 100
		log := next(t, series, "too old\n")
		<-time.After(time.Minute)
		query := Query{Follow: true, Since: time.Now()}
		followed := make(chan string)
		go func() { followed <- read(t, log, query) }()
		var want bytes.Buffer
		for i := range 20 {
			synctest.Wait()
			_, _ = fmt.Fprintln(log, "line", i)
			fmt.Fprintln(&want, "line", i)
		}
		log.Close()
		if got := <-followed; got != want.String() {
			t.Errorf("followed %q", got)
		}
	})
}

func TestSeriesKeepsTwoRunsAcrossAReopening(t *testing.T) {
	dir := t.TempDir()
	series := Open(dir, "c")
	next(t, series, "one\n")
	next(t, series, "two\n").Close()
	series = Open(dir, "c")
	next(t, series, "three\n")
	if got := read(t, series.Previous, Query{}) + read(t, series.Latest, Query{}); got != "two\nthree\n" {
		t.Errorf("got %q", got)
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("files: %v", files)
	}
}
