package podlog

import (
	"net/url"
	"os"
	"path/filepath"
)

// Series is the logs of one container. It is not safe for concurrent use,
// though the logs that it holds are.
type Series struct {
	// Latest and Previous are the last two runs. Either can be nil.
	Latest, Previous *Log

	latestPath, previousPath string
	limit                    int64
}

// Open returns the series of a container in dir, with any logs that an earlier
// Series left there.
func Open(dir, container string) *Series {
	container = url.PathEscape(container)
	s := &Series{
		latestPath:   filepath.Join(dir, container+".log"),
		previousPath: filepath.Join(dir, container+".previous.log"),
		limit:        fileLimit,
	}
	s.Latest, s.Previous = adopt(s.latestPath), adopt(s.previousPath)
	return s
}

// Next starts the log of a new run, and deletes all but the run before it.
func (s *Series) Next() (*Log, error) {
	if s.Latest != nil {
		s.Latest.Close()
		dropped := s.Previous
		s.Latest, s.Previous = nil, s.Latest
		if dropped != nil {
			// Whatever stays is replaced by the next move.
			_ = dropped.move("")
		}
		if err := s.Previous.move(s.previousPath); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(s.latestPath), 0o700); err != nil {
		return nil, err
	}
	file, err := createFile(s.latestPath)
	if err != nil {
		return nil, err
	}
	s.Latest = &Log{path: s.latestPath, file: file, limit: s.limit}
	return s.Latest, nil
}

func adopt(path string) *Log {
	newer, err := os.Stat(path)
	if err != nil {
		return nil
	}
	l := &Log{path: path}
	if older, err := os.Stat(path + rotatedSuffix); err == nil {
		l.split = older.Size()
	}
	l.end = l.split + newer.Size()
	return l
}
