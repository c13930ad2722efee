//go:build !linux

package testbed

import "os/exec"

// TieToParent leaves the child in our process group, where Ctrl-C reaches it.
func TieToParent(*exec.Cmd) {}
