// Package store tests that the built binary loses nothing: through kills, damage, long use and upgrades.
package store
