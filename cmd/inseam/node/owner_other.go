//go:build !unix

package node

// CheckOwner has nothing to check where files have no Unix owner.
func CheckOwner(string) error { return nil }
