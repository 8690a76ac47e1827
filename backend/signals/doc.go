// Package signals keeps an hour of the measurements by which a cluster's health is
// judged, and judges them.
//
// The caller hands [History.Add] one [Moment] each period. A component that did not
// report leaves a gap, never a zero. [History.Reading] and [History.Latest] give
// the present, and [History.Window] the charts.
package signals
