// Package class holds the end-to-end tests of a server for many learners.
package class
