//go:build !linux

package rclone

import "os/exec"

// endWithUs has no means here: the daemon ends when it is idle or closed.
func endWithUs(*exec.Cmd) {}
