package proc

import (
	"fmt"
	"net"
	"sync/atomic"
	"time"
)

// These ports lie below those that the system hands out, any of which it may give away
// again before a program that starts slowly listens on it.
const firstPort, ports = 20000, 12000

var (
	// Processes that run side by side start at different ports.
	startPort  = int64(time.Now().Nanosecond() / 1000)
	triedPorts atomic.Int64
)

// FreeAddress returns a loopback address on which nothing listens, and another at each call.
func FreeAddress() (address string, err error) {
	for range ports {
		address = fmt.Sprint("127.0.0.1:", firstPort+(startPort+triedPorts.Add(1))%ports)
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", err
}
