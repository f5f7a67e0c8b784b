// Package cluster holds the tests that keep the index on a real OpenSearch. They
// need the build tag integration.
package cluster
