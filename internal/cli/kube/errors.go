package kube

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Exit codes that mean the same in every command that waits for something.
const (
	ExitFailure  = 1 // the command could not do its job
	ExitDegraded = 2 // the object that it waited for failed
	ExitTimeout  = 3 // the object was still on its way
)

// ExitError is an error with the exit code that the process should end with.
type ExitError struct {
	Code int
	Err  error
}

func (e *ExitError) Error() string { return e.Err.Error() }
func (e *ExitError) Unwrap() error { return e.Err }

// ExitCode returns the exit code for a command's result.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Code
	}
	return ExitFailure
}

// WithRemedy adds what to do about a kind of ours that the cluster lacks.
func WithRemedy(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w; install the CRDs with `flotilla crds | kubectl apply --server-side -f -`", err)
	}
	return err
}

// OneName checks that a command got the name of one object of a kind, and nothing more.
func OneName(kind string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give the name of one %s: %s", kind, cmd.UseLine())
		}
		return nil
	}
}
