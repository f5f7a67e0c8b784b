// Package memory tests that no client or host can make the built binary hold much memory.
package memory
