// Package course holds the end-to-end tests of taking and writing labs from the command line.
package course
