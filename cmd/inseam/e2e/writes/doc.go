// Package writes tests, through the built binary, that agents' changes lose nothing,
// can be undone, and take bounded memory.
package writes
