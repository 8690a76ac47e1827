package store

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"controlplane.example/playground/backend/wire"
)

// Seat is one person's place on a shared server. Its ID is also that of its sandbox.
type Seat struct {
	ID string `json:"id"`
	// Token is in the personal link and the cookie.
	Token string `json:"token"`
	// Class and Name are empty in the demo.
	Class     string    `json:"class,omitempty"`
	Name      string    `json:"name,omitempty"`
	Presenter bool      `json:"presenter,omitempty"`
	Joined    time.Time `json:"joined"`
	// Ends is set when a demo seat first gets a sandbox.
	Ends    time.Time     `json:"ends,omitzero"`
	Hand    time.Time     `json:"hand,omitzero"`
	Notices []wire.Notice `json:"notices,omitempty"`
	// Assigned is a lab to start as soon as the sandbox runs.
	Assigned string `json:"assigned,omitempty"`
}

// keptNotices is how many messages a seat keeps.
const keptNotices = 20

// Tell adds a message for the learner.
func (s *Seat) Tell(text string) {
	s.Notices = slices.Concat(s.Notices[max(0, len(s.Notices)+1-keptNotices):], []wire.Notice{{Time: time.Now(), Text: text}})
}

// Class is a group of seats.
type Class struct {
	Plan wire.ClassPlan `json:"plan"`
	// Code is short enough to type, and Key too long to guess.
	Code    string    `json:"code"`
	Key     string    `json:"key"`
	Planned time.Time `json:"planned"`
	Lab     string    `json:"lab,omitempty"`
	// Revealed holds the IDs of polls.
	Revealed []string `json:"revealed,omitempty"`
}

// Secret returns the random text of that name, which stays the same until it is renewed.
func (s *Store) Secret(name string, renew bool) (value string, _ error) {
	err := s.db.QueryRow(`INSERT INTO secrets VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = iif(?3, ?2, value) RETURNING value`, name, rand.Text(), renew).Scan(&value)
	return value, err
}

// Seats returns all, in the order in which they were made.
func (s *Store) Seats() ([]Seat, error) {
	return records[Seat](s, `SELECT record FROM seats ORDER BY rowid`)
}

// SaveSeat creates or replaces one. Its sandbox is then no discard.
func (s *Store) SaveSeat(seat Seat) error {
	record, err := json.Marshal(seat)
	if err != nil {
		return err
	}
	return s.change([]any{seat.ID, string(record)},
		`INSERT INTO seats VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2`, `DELETE FROM discards WHERE id = ?1`)
}

// Discard notes that a sandbox belongs to nobody. Its seat, if any, is deleted with its attempts.
func (s *Store) Discard(id string) error {
	return s.change([]any{id}, `DELETE FROM seats WHERE id = ?1`, `DELETE FROM attempts WHERE seat = ?1`, `REPLACE INTO discards VALUES (?1)`)
}

// Discards returns the sandboxes that belong to nobody, and may still exist.
func (s *Store) Discards() ([]string, error) {
	return records[string](s, `SELECT json_quote(id) FROM discards`)
}

// Removed notes that a discard no longer exists, and clears what was deleted out of the journal.
func (s *Store) Removed(id string) error {
	if err := s.change([]any{id}, `DELETE FROM discards WHERE id = ?1`); err != nil {
		return err
	}
	_, err := s.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

// Classes returns all, in the order in which they were made.
func (s *Store) Classes() ([]Class, error) {
	return records[Class](s, `SELECT record FROM classes ORDER BY rowid`)
}

// SaveClass creates or replaces one.
func (s *Store) SaveClass(class Class) error {
	record, err := json.Marshal(class)
	if err != nil {
		return err
	}
	return s.change([]any{class.Plan.ID, string(record)}, `INSERT INTO classes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2`)
}

// DeleteClass leaves its seats to the caller.
func (s *Store) DeleteClass(id string) error {
	return s.change([]any{id}, `DELETE FROM classes WHERE id = ?1`)
}

func records[T any](s *Store, query string) (all []T, _ error) {
	rows, err := s.db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text []byte
		var record T
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &record); err != nil {
			return nil, err
		}
		all = append(all, record)
	}
	return all, rows.Err()
}

// change runs statements in one transaction. They take their arguments by number.
func (s *Store) change(args []any, statements ...string) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, statement := range statements {
		if _, err := tx.Exec(statement, args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}
