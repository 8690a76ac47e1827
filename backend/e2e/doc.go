// Package e2e holds the tests that go through the real binary's front doors: the
// command line, the HTTP API, and the cluster's own API.
package e2e
