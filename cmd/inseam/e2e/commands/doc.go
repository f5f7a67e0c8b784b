// Package commands tests the command line of the built binary, and linked devices.
package commands
