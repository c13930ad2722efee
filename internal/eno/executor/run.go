package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Install copies the running program to path.
func Install(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	from, err := os.Open(self)
	if err != nil {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return errors.Join(err, from.Close())
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), from.Close())
}

// Job is one run of a synthesizer's command.
type Job struct {
	Command []string
	// InputDir is where the Secret is mounted, and OutputDir where the outcome is left for Deliver.
	InputDir, OutputDir string
	// Timeout limits the command, unless it is zero.
	Timeout time.Duration
	Stderr  io.Writer
}

// Run runs the command and leaves its output or its failure. A failure of the command is no error here:
// the pod has to go on, to deliver it.
func (j Job) Run(ctx context.Context) error {
	packed, err := os.ReadFile(filepath.Join(j.InputDir, InputKey))
	if err != nil {
		return err
	}
	input, err := Unpack(packed)
	if err != nil {
		return fmt.Errorf("unpacking the input: %w", err)
	}
	output, err := j.execute(ctx, input)
	if err != nil {
		return os.WriteFile(filepath.Join(j.OutputDir, FailureKey), []byte(err.Error()), 0o600)
	}
	return os.WriteFile(filepath.Join(j.OutputDir, OutputKey), output, 0o600)
}

// execute returns the packed output. Its errors go into a status, so they quote nothing that the command wrote.
func (j Job) execute(ctx context.Context, input []byte) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if j.Timeout > 0 {
		defer time.AfterFunc(j.Timeout, func() {
			stop(fmt.Errorf("the command ran longer than its execTimeout of %s", j.Timeout))
		}).Stop()
	}
	stdout := &cappedBuffer{overflow: func() { stop(fmt.Errorf("the output is %w", errTooLarge)) }}
	cmd := exec.CommandContext(ctx, j.Command[0], j.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), stdout, j.Stderr
	cmd.WaitDelay = time.Second // a child that it left behind may hold the pipes open

	var exit *exec.ExitError
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, &exit):
		return nil, fmt.Errorf("the command failed with %w; see the log of its pod's executor container", err)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, fmt.Errorf("the command could not be run in the Synthesizer's image: %w", err)
	}
	packed, err := Pack(stdout.data)
	if err != nil {
		return nil, fmt.Errorf("the output is %w", err)
	}
	return packed, nil
}

type cappedBuffer struct {
	data     []byte
	overflow func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxStream {
		b.overflow()
		return 0, errTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
