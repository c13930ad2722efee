package kube

import "errors"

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
