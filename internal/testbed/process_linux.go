package testbed

import (
	"os/exec"
	"syscall"
)

// tieToParent also gives the child a process group of its own, so that Ctrl-C
// reaches only the parent, which then cleans up in order.
func tieToParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.SysProcAttr.Setpgid = syscall.SIGKILL, true
}
