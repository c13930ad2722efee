package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string { return fmt.Sprintf("exit code %d\n%s%s", r.Code, r.Stdout, r.Stderr) }

// OK fails the test unless the command succeeded, and returns its standard output.
func (r Result) OK(t testing.TB) string {
	t.Helper()
	return r.Expect(t, 0)
}

// Expect fails the test unless the command ended with code and printed all the parts. It returns the standard output.
func (r Result) Expect(t testing.TB, code int, parts ...string) string {
	t.Helper()
	if r.Code != code || Contains(r.Stdout+r.Stderr, parts...) != nil {
		t.Fatalf("want exit code %d and %q, got %s", code, parts, r)
	}
	return r.Stdout
}

// Command prepares a program to run against the cluster, clear of the user's own kubeconfig and caches.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kube-cache"),
		"HELM_CACHE_HOME="+c.path("helm"), "HELM_CONFIG_HOME="+c.path("helm"), "HELM_DATA_HOME="+c.path("helm"))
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
