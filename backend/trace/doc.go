// Package trace turns what the taps and etcd report into one numbered, bounded
// log of events in causal order.
//
//   - sequencer joins each etcd commit to the request that made it, and puts
//     everything else between the commits by time.
//   - historian names actors, infers causes, folds heartbeats and words each event.
//   - Log keeps the result, and the objects as of its end, for any number of readers.
//
// The trace lives in memory and starts again with the sandbox.
package trace
