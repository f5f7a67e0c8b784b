// Package meaning tests search by meaning through the built binary: with tiny models
// that the tests make, and in the integration tests with the real ones.
package meaning
