// Package fault holds the end-to-end tests that break a playground, and assert each symptom and the recovery.
package fault
