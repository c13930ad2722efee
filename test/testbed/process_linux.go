package testbed

import (
	"os/exec"
	"syscall"
)

// TieToParent has the child killed when the thread that starts it ends. It also
// keeps Ctrl-C from the child, so that the parent can clean up in order.
func TieToParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.SysProcAttr.Setpgid = syscall.SIGKILL, true
}
