// Package storage is a data directory and its catalog: records, earlier versions,
// the change log, networks and hosts, and the small tables of other packages. Below
// it, each of these imports only those further down:
//
//	backup     the format of a backup file
//	audit      each person's latest events
//	blobstore  blobs in the database: claims, shared blocks and their sweep
//	kv         Badger: the committer, snapshots, room on the disk, damage
//	blob       the format of stored text and bytes (with chunk); no I/O
//	codec      the binary encoding of values
//	model      the vocabulary of all packages
//
// Other packages use this one and the last three, which do not import Badger.
//
// Reading is done through a View, a consistent snapshot. Every change goes
// through Store.Commit, whose single committer keeps these invariants:
//
//   - A blob is durable no later than the first record that names it.
//   - A record, its counters and its change-log entry commit together.
//   - A network's changes are numbered in the order in which they commit, with
//     no gaps, so that a follower misses none.
//   - Ids are never used twice.
package storage
