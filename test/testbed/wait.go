package testbed

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	pollInterval = 50 * time.Millisecond
	// pollTimeout is generous because it is only ever spent by a failing test.
	pollTimeout = 2 * time.Minute
)

// Poll calls check until it returns nil, for two minutes unless ctx has a
// deadline of its own. The error says what check saw last.
func Poll(ctx context.Context, check func() error) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, pollTimeout)
		defer cancel()
	}
	for start := time.Now(); ; {
		err := check()
		if err == nil {
			return nil
		}
		// Long waits poll more slowly, to leave the CPU to what they wait for.
		select {
		case <-time.After(min(pollInterval+time.Since(start)/50, time.Second/2)):
		case <-ctx.Done():
			return fmt.Errorf("gave up after %s; last seen: %w", time.Since(start).Round(time.Second), err)
		}
	}
}

// Eventually fails the test unless check returns nil within a minute.
// Until then, check's error should describe what it sees.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	Within(t, time.Minute, what, check)
}

// EventuallyEqual waits for get to return want.
func EventuallyEqual[T comparable](t testing.TB, what string, want T, get func() T) {
	t.Helper()
	Eventually(t, what, func() error { return Compare(what, get(), want) })
}

// Within is Eventually with a limit of the caller's choice.
func Within(t testing.TB, limit time.Duration, what string, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	if err := Poll(ctx, check); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

// Consistently fails the test if check returns an error at any time in the period.
func Consistently(t testing.TB, period time.Duration, what string, check func() error) {
	t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(pollInterval) {
		if err := check(); err != nil {
			t.Fatalf("expected %s: %v", what, err)
		}
	}
}

// Compare is a check that got is want.
func Compare[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, want %v", what, got, want)
	}
	return nil
}

// Contains is a check that text has all the parts.
func Contains(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is not in: %s", part, text)
		}
	}
	return nil
}

// Must fails the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal marks the test as failed unless two values print the same.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
