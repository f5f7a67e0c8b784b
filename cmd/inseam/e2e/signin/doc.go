// Package signin holds the tests in which real MCP clients and a real browser
// sign in to the built binary. They need the build tag integration.
package signin
