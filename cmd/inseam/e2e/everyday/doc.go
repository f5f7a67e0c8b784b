// Package everyday tests that the built binary finds text however it was saved or typed.
package everyday
