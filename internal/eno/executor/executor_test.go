package executor

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestRun(t *testing.T) {
	shell := func(script string) []string { return []string{"sh", "-c", script} }
	for name, tc := range map[string]struct {
		job             Job
		output, failure string
	}{
		"input reaches the command": {job: Job{Command: []string{"cat"}}, output: "the input\n"},
		"input may be left unread":  {job: Job{Command: shell("echo done; echo noise >&2")}, output: "done\n"},
		"a child outlives it":       {job: Job{Command: shell("sleep 3 & echo done")}, output: "done\n"},
		"exit status":               {job: Job{Command: shell("echo hunter2; echo hunter2 >&2; exit 3")}, failure: "exit status 3"},
		"no such command":           {job: Job{Command: []string{"no-such-synthesizer"}}, failure: "could not be run"},
		"too slow":                  {job: Job{Command: []string{"sleep", "60"}, Timeout: time.Millisecond}, failure: "execTimeout of 1ms"},
		"endless output":            {job: Job{Command: []string{"yes"}}, failure: "limit of 16 MiB"},
		"output that does not pack": {job: Job{Command: shell("head -c 2000000 /dev/urandom")}, failure: "limit of 1 MiB"},
		"a link out of the folder":  {job: Job{Command: shell(`ln -s "$IN/input" "$OUT/failure"`)}, failure: "could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			job := tc.job
			job.InputDir, job.OutputDir, job.Stderr = t.TempDir(), t.TempDir(), io.Discard
			t.Setenv("IN", job.InputDir)
			t.Setenv("OUT", job.OutputDir)
			input, err := Pack([]byte("the input\n"))
			err = errors.Join(err, os.WriteFile(filepath.Join(job.InputDir, InputKey), input, 0o600))
			bounded.Run(t, func() { err = errors.Join(err, job.Run(t.Context())) })
			if err != nil {
				t.Fatal(err)
			}
			key, outcome := readOutcome(job.OutputDir)
			if tc.failure != "" {
				if key != FailureKey || !strings.Contains(string(outcome), tc.failure) || strings.Contains(string(outcome), "hunter2") {
					t.Fatalf("got %s %q, want a failure with %q", key, outcome, tc.failure)
				}
				return
			}
			if output, err := Unpack(outcome); err != nil || key != OutputKey || string(output) != tc.output {
				t.Fatalf("got %s %q (%v), want the output %q", key, output, err, tc.output)
			}
		})
	}
}

func TestPackAndUnpackStopAtTheLimit(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(make([]byte, maxStream+1))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	bounded.Run(t, func() {
		for _, streams := range []int{1, 200} { // gzip reads them as one
			if _, err := Unpack(bytes.Repeat(packed.Bytes(), streams)); !errors.Is(err, errTooLarge) {
				t.Errorf("Unpack: got %v, want %v", err, errTooLarge)
			}
		}
		if _, err := Pack(make([]byte, maxStream+1)); !errors.Is(err, errTooLarge) {
			t.Errorf("Pack: got %v, want %v", err, errTooLarge)
		}
	})
}
