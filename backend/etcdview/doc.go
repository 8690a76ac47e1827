// Package etcdview shows etcd from the inside: each member's Raft state, its keys,
// and their history.
//
// Every read is serializable and aimed at one member, so it needs no quorum and
// adds nothing to the log. Members are asked only while somebody looks; the
// [Chronicle] alone works all the time, from what they report.
package etcdview
