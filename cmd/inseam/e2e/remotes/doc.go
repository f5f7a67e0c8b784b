// Package remotes tests the built binary against real remote hosts. It needs the build tag integration.
package remotes
