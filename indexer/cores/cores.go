// Package cores lets syncing and indexing use every core without keeping a search
// waiting.
//
// Go's scheduler has no priorities, and while all its processors are busy it looks
// at the network only every 10 ms. So bulk work is held to Count, and the process
// gets spare processors, among which the system's scheduler favours one that wakes.
// Lowering the bulk threads' priority as well starves a sync on a busy machine.
package cores

import "runtime"

// Count is how many goroutines of one kind of bulk work may compute at once: the
// processors that the process started with, before MakeRoom. Nothing changes it.
var Count = runtime.GOMAXPROCS(0)

// MakeRoom gives the process enough processors for packing and indexing on all
// cores, and for requests beside them.
func MakeRoom() { runtime.GOMAXPROCS(2*Count + 3) }
