// Package guard tells whether an original controller is running, and holds ours back for as long as it is.
package guard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/shard"
)

const (
	// period is the time between checks of an original that is there, and between tries after a failure.
	period       = time.Second
	checkTimeout = 20 * time.Second
)

// An observation is what one check has found.
type observation struct {
	// reason is empty if no original is running.
	reason string
	// watches open the streams that go on from this check.
	watches []func(context.Context) (watch.Interface, error)
	// lasts is the time until the next check, where there is nothing to watch. Zero is for ever.
	lasts time.Duration
}

// A detector follows one original.
type detector struct {
	check func(context.Context) (observation, error)
	// relevant reports whether a changed object calls for another check.
	relevant func(runtime.Object) bool
	// original is its name, and remedy what to do about a refusal by RBAC.
	original, remedy string
	log              logr.Logger
}

// runAll holds until every detector has answered, and while any has a reason.
func runAll(ctx context.Context, detectors []detector, hold func(reason string)) {
	var mu sync.Mutex
	var group sync.WaitGroup
	reasons := map[int]string{}
	for i, d := range detectors {
		group.Go(func() {
			d.run(ctx, func(reason string) {
				mu.Lock()
				defer mu.Unlock()
				reasons[i] = reason
				if first := slices.Max(slices.Collect(maps.Values(reasons))); first != "" || len(reasons) == len(detectors) {
					hold(first)
				}
			})
		})
	}
	group.Wait()
}

// run polls while the original is there, and watches while it is not, which costs no requests.
func (d detector) run(ctx context.Context, hold func(reason string)) {
	answered, failing := false, false
	report := func(reason string) {
		answered, failing = true, false
		hold(reason)
	}
	for {
		// A round that has spent its period watching is followed by the next at once.
		next := time.After(period)
		err := d.round(ctx, report)
		switch {
		case err == nil || ctx.Err() != nil:
		case apierrors.IsForbidden(err):
			answered = false
			hold(fmt.Sprintf("cannot tell whether %s is running: %s", d.original, d.remedy))
		case !answered:
			hold(fmt.Sprintf("cannot tell whether %s is running: %v", d.original, err))
		case !failing:
			// The last answer stands: an outage that keeps us from the API server stops the original too.
			failing = true
			d.log.Error(err, "cannot look for "+d.original)
		}
		select {
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}

func (d detector) round(ctx context.Context, report func(reason string)) error {
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	seen, err := d.check(limited)
	cancel()
	if err != nil {
		return err
	}
	if seen.reason != "" {
		report(seen.reason)
		return nil
	}
	ctx, again := context.WithCancel(ctx)
	defer again()
	if seen.lasts > 0 {
		defer time.AfterFunc(seen.lasts, again).Stop()
	}
	// The watches open first, so that nothing is let go that we cannot stop again.
	for _, open := range seen.watches {
		stream, err := open(ctx)
		if err != nil {
			return err
		}
		defer stream.Stop()
		go func() {
			defer again()
			for event := range stream.ResultChan() {
				if event.Type == watch.Error || d.relevant(event.Object) {
					return
				}
			}
		}()
	}
	report("")
	<-ctx.Done()
	return nil
}

// configOf is clear of the fleet's rate limit, behind which a check could wait for the very work that it is to stop.
func configOf(fleet *shard.Fleet) *rest.Config {
	config := fleet.Config()
	config.QPS, config.RateLimiter = -1, nil
	return config
}
