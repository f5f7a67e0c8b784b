package rclone

import (
	"os/exec"
	"syscall"
)

// endWithUs has the kernel end the daemon if we crash.
func endWithUs(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
