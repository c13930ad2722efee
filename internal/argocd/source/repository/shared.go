package repository

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

// failureLife is how long a failure is reused, so that a failing server is not asked once for each of its Applications.
const failureLife = 5 * time.Second

// freshness says when an attempt must have begun for its outcome to be reused.
type freshness struct {
	success, failure time.Time
	timeout          time.Duration
	tasks            *limit.Tasks
	asOf             *time.Time // if set, lowered to the beginning of the attempt that was used
}

// shared is the latest attempt at getting a value. Those who ask while it runs wait for it, and those for whom it
// began too early share the one next attempt.
type shared[T any] struct {
	mu     sync.Mutex
	latest *attempt[T]
}

type attempt[T any] struct {
	begun, ended time.Time
	done         chan struct{}
	value        T
	err          error
}

func (s *shared[T]) get(ctx context.Context, f freshness, do func(context.Context) (T, error)) (none T, _ error) {
	for spent := (*attempt[T])(nil); ; {
		s.mu.Lock()
		own := s.latest == spent
		if own {
			s.latest = &attempt[T]{begun: time.Now(), done: make(chan struct{})}
			s.latest.start(context.WithoutCancel(ctx), f, do) // others may outlast this caller
		}
		a := s.latest
		s.mu.Unlock()
		select {
		case <-a.done:
		case <-ctx.Done():
			return none, ctx.Err()
		}
		if own || a.serves(f) {
			if f.asOf != nil && a.begun.Before(*f.asOf) {
				*f.asOf = a.begun
			}
			return a.value, a.err
		}
		spent = a
	}
}

func (a *attempt[T]) serves(f freshness) bool {
	if a.err != nil {
		return !a.begun.Before(f.failure) && time.Since(a.ended) < failureLife
	}
	return !a.begun.Before(f.success)
}

func (a *attempt[T]) start(ctx context.Context, f freshness, do func(context.Context) (T, error)) {
	if !f.tasks.Go(ctx, func(ctx context.Context) { a.run(ctx, f.timeout, do) }) {
		a.err = context.Canceled
		close(a.done)
	}
}

func (a *attempt[T]) run(ctx context.Context, timeout time.Duration, do func(context.Context) (T, error)) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer func() {
		if cause := recover(); cause != nil { // parsers of what a server sent must not end the replica
			a.err = fmt.Errorf("reading the server's answer: %v", cause)
		} else if a.err != nil && ctx.Err() != nil {
			a.err = marked{fmt.Errorf("no complete answer within %v", timeout), ErrUnreachable}
		}
		cancel()
		a.ended = time.Now()
		close(a.done)
	}()
	a.value, a.err = do(ctx)
}

// sharedMap holds a shared value for each name.
type sharedMap[T any] struct{ values sync.Map }

func (m *sharedMap[T]) at(name string) *shared[T] {
	value, _ := m.values.LoadOrStore(name, &shared[T]{})
	return value.(*shared[T])
}
