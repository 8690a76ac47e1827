package wire

// KeyQuery asks for the visible part of etcd's key tree.
//
// Keys are written as text here and below: a backslash is doubled, and a byte
// that is not part of a printable character is \xNN.
type KeyQuery struct {
	// Member is read. When empty, it is the leader or else the most recent survivor.
	Member string `json:"member,omitempty"`
	// Revision reads the past. Zero is the present.
	Revision int64 `json:"revision,omitempty"`
	// Search lists, without folders, the keys that hold all its words in any case.
	Search string `json:"search,omitempty"`
	// Open gives each open folder the number of its entries to list. The top, "",
	// is always open.
	Open map[string]int `json:"open,omitempty"`
	// Selected is a key whose revision is wanted even if it is not listed.
	Selected string `json:"selected,omitempty"`
}

// KeyTree is one member's own copy of the keys.
type KeyTree struct {
	// Problem says why there are no rows.
	Problem string `json:"problem,omitempty"`
	Member  string `json:"member,omitempty"`
	// Stale is true when the member is not part of a quorum.
	Stale bool `json:"stale,omitempty"`
	// Revision is the member's latest, and Compacted the oldest that it can still
	// read, or zero if it has never compacted.
	Revision  int64 `json:"revision"`
	Compacted int64 `json:"compacted"`
	// Keys counts all keys, of which Unread are beyond the limit and in no row.
	Keys    int64    `json:"keys"`
	Unread  int64    `json:"unread,omitempty"`
	Matches int      `json:"matches,omitempty"`
	Rows    []KeyRow `json:"rows,omitempty"`
	// Selected is the revision that last changed the selected key, or zero if there is none.
	Selected int64 `json:"selected,omitempty"`
}

// KeyRow is a key, a folder, or the end of a folder that is listed in part.
type KeyRow struct {
	// Key is a folder's prefix, unless Keys and More are zero.
	Key string `json:"key"`
	// Name is what Key adds to its folder.
	Name  string `json:"name"`
	Depth int    `json:"depth"`
	// Keys counts those in a folder, and More the entries that are left out.
	Keys int `json:"keys,omitempty"`
	More int `json:"more,omitempty"`
	// Revision is the latest to change the key, or any in the folder.
	Revision int64 `json:"revision,omitempty"`
}

// ValueQuery asks for a key's value and history.
type ValueQuery struct {
	Member string `json:"member,omitempty"`
	Key    string `json:"key"`
	// Revision is when to read the value. Zero is the present.
	Revision int64 `json:"revision,omitempty"`
	// Versions is how many entries of the history to list.
	Versions int `json:"versions,omitempty"`
	// ManagedFields keeps them in the decoded object. Like kubectl, it otherwise has none.
	ManagedFields bool `json:"managedFields,omitempty"`
}

// KeyValue is one version of a key.
type KeyValue struct {
	// Problem says why there is no value.
	Problem string `json:"problem,omitempty"`
	// Revision wrote this version, Created the first.
	Revision int64 `json:"revision"`
	Created  int64 `json:"created"`
	Version  int64 `json:"version"`
	// Deleted is the revision that has since deleted the key, if any.
	Deleted int64 `json:"deleted,omitempty"`
	// Lease is the ID of the etcd lease that it expires with, in hexadecimal.
	Lease string `json:"lease,omitempty"`
	// Raw is the start of the Size bytes, in base64.
	Raw  string `json:"raw"`
	Size int    `json:"size"`
	// Encoding is "protobuf", "JSON", "CBOR", "encrypted", "foreign" or "empty", and
	// Explanation says what that means.
	Encoding    string `json:"encoding"`
	Explanation string `json:"explanation"`
	// Object is set if the value is a Kubernetes object.
	Object *ObjectRef `json:"object,omitempty"`
	// Decoded is the value as YAML, and Previous the version before if etcd still has it.
	Decoded  string `json:"decoded,omitempty"`
	Previous string `json:"previous,omitempty"`
	// Cut is true if Decoded is only the start.
	Cut bool `json:"cut,omitempty"`
	// History goes back from the latest version. Of those before its end, Older can
	// be asked for, or else Lost went in the compaction at Compacted.
	History   []KeyVersion `json:"history,omitempty"`
	Older     int64        `json:"older,omitempty"`
	Lost      int64        `json:"lost,omitempty"`
	Compacted int64        `json:"compacted,omitempty"`
}

// KeyVersion is one write to a key.
type KeyVersion struct {
	Revision int64 `json:"revision"`
	Version  int64 `json:"version"`
}
