package informer

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 4 * time.Second
	// A refusal lasts until somebody grants a right, and there is one for each kind in each lost namespace.
	longestPauseIfForbidden = 20 * time.Second
)

// A retrier paces the tries of one list or watch, and logs each cause of failure once.
type retrier struct {
	log   logr.Logger
	pause time.Duration
	cause string
}

func (r *retrier) succeeded() { r.pause, r.cause = 0, "" }

func (r *retrier) failed(ctx context.Context, err error) {
	// A URL can hold a selector of hundreds of slots.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err.Error() != r.cause {
		r.cause = err.Error()
		r.log.Error(err, "cannot read; trying again")
	}
	longest := longestPause
	if apierrors.IsForbidden(err) {
		longest = longestPauseIfForbidden
	}
	r.pause = min(max(2*r.pause, firstPause), longest)
	Sleep(ctx, wait.Jitter(r.pause, 0.5))
}

// Sleep returns after the delay, or when ctx ends.
func Sleep(ctx context.Context, delay time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, delay)
	defer cancel()
	<-ctx.Done()
}
