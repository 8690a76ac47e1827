// Package wire defines the messages between a sandbox, the server and the
// page. The page's TypeScript types are generated from it.
//
// Nothing inside a sandbox is trusted: a reader shows every string here as
// text and accepts no message above [MaxMessage].
package wire
