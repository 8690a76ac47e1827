// Package disk slows the real fsync and fdatasync calls of a process.
//
// The process puts a seccomp filter on itself, by which the kernel suspends each such
// call until one of its goroutines lets it go on. That needs Linux 5.7 and no
// privilege. A filter cannot be taken off again.
package disk
