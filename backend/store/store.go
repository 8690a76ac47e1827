// Package store keeps learners' progress in SQLite. What a call has stored is on
// disk when it returns.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/pressly/goose/v3"
	// Registers the driver.
	_ "modernc.org/sqlite"
)

//go:embed migrations
var migrations embed.FS

// Store is safe for concurrent use.
type Store struct{ db *sql.DB }

// Open creates the database, or brings it up to date.
func Open(ctx context.Context, file string) (*Store, error) {
	// SQLite would make it readable by all.
	created, err := os.OpenFile(file, os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	created.Close()
	address := url.URL{Scheme: "file", Path: file, RawQuery: "_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=busy_timeout(5000)&_pragma=secure_delete(1)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db); err != nil {
		db.Close()
		return nil, fmt.Errorf("cannot open the progress in %s: %w", file, err)
	}
	return &Store{db}, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, _ := fs.Sub(migrations, "migrations")
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	found, known, err := provider.GetVersions(ctx)
	if err == nil && found > known {
		err = errors.New("a later version of the playground wrote it; upgrade")
	}
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// Close must come after all other calls.
func (s *Store) Close() error { return s.db.Close() }
