-- +goose Up
CREATE TABLE attempts (
  seat TEXT NOT NULL,
  lab TEXT NOT NULL,
  -- run names this attempt in the cluster that was set up for it.
  run TEXT NOT NULL,
  seed INTEGER NOT NULL,
  is_open INTEGER NOT NULL,
  -- completed stays set when the lab is started again.
  completed INTEGER NOT NULL,
  -- steps is a JSON array of those that have begun, with their answers.
  steps TEXT NOT NULL,
  -- changed is in nanoseconds since 1970.
  changed INTEGER NOT NULL,
  PRIMARY KEY (seat, lab)
) STRICT;
