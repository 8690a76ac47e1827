// Package repair holds the end-to-end tests that repair a control plane by hand, and try each topology.
package repair
