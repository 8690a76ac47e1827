package store

import (
	"encoding/json"
	"slices"
	"time"

	"controlplane.example/playground/backend/wire"
)

// Attempt is a seat's latest go at a lab.
type Attempt struct {
	Lab, Run string
	Seed     int
	// Open is true of at most one attempt of a seat.
	Open bool
	// Completed is true if this or an earlier attempt was.
	Completed bool
	// Steps are those that have begun.
	Steps []Step
}

// Step is the learner's work on one step.
type Step struct {
	Kind   wire.StepKind `json:"kind"`
	Began  time.Time     `json:"began"`
	Passed time.Time     `json:"passed,omitzero"`
	// Help counts the hints shown, and the solution.
	Help    int      `json:"help,omitempty"`
	Answers []Answer `json:"answers,omitempty"`
	Facts   []string `json:"facts,omitempty"`
}

// IsPassed reports whether the step is done.
func (s Step) IsPassed() bool { return !s.Passed.IsZero() }

// Answer is an option that was chosen, or judged along with a prediction.
type Answer struct {
	// Option is -1 for a Place that the lesson does not mention.
	Option int    `json:"option"`
	Place  string `json:"place,omitempty"`
	Chosen bool   `json:"chosen,omitempty"`
	Judged bool   `json:"judged,omitempty"`
	Right  bool   `json:"right,omitempty"`
	// Values fill the holes in its explanation.
	Values []string `json:"values,omitempty"`
}

// Passed counts the steps that are done.
func (a Attempt) Passed() int {
	return len(slices.DeleteFunc(slices.Clone(a.Steps), func(s Step) bool { return !s.IsPassed() }))
}

// Attempts returns a seat's attempts, the one that changed last first.
func (s *Store) Attempts(seat string) ([]Attempt, error) {
	rows, err := s.db.Query(`SELECT lab, run, seed, is_open, completed, steps FROM attempts WHERE seat = ? ORDER BY changed DESC`, seat)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []Attempt
	for rows.Next() {
		var a Attempt
		var steps []byte
		if err := rows.Scan(&a.Lab, &a.Run, &a.Seed, &a.Open, &a.Completed, &steps); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(steps, &a.Steps); err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, rows.Err()
}

// Save replaces a seat's attempt at a lab. An open one closes the others.
func (s *Store) Save(seat string, a Attempt) error {
	steps, err := json.Marshal(a.Steps)
	if err != nil {
		return err
	}
	return s.change([]any{seat, a.Lab, a.Run, a.Seed, a.Open, a.Completed, string(steps), time.Now().UnixNano()},
		`UPDATE attempts SET is_open = 0 WHERE seat = ?1 AND ?5`,
		`REPLACE INTO attempts (seat, lab, run, seed, is_open, completed, steps, changed) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)`)
}
