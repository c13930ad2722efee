package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// A Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string { return fmt.Sprintf("exit code %d\n%s%s", r.Code, r.Stdout, r.Stderr) }

// Command prepares a program to run against the cluster, clear of the user's own kubeconfig and caches.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kube-cache"))
	return cmd
}

// Capture runs a command to its end. An exit code other than 0 is a result, not an error.
func Capture(cmd *exec.Cmd) (Result, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = nil
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}, err
}
