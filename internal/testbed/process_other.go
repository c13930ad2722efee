//go:build !linux

package testbed

import "os/exec"

// tieToParent leaves the child in our process group, where Ctrl-C reaches it.
func tieToParent(*exec.Cmd) {}
