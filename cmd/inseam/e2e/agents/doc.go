// Package agents tests what agents get from the built binary: its tools, access and transports.
package agents
