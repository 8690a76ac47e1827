-- +goose Up
-- secrets are made once, and last as long as the database.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- A record is the JSON of the Go type of that name.
CREATE TABLE classes (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
CREATE TABLE seats (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

-- discards are sandboxes that belong to nobody: spares, and those of deleted seats.
-- Only these are ever removed, so an older database leaves newer sandboxes alone.
CREATE TABLE discards (id TEXT PRIMARY KEY) STRICT;
