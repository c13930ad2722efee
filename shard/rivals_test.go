package shard

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/election"
)

func TestAFailedLookForOtherFleetsIsRepeated(t *testing.T) {
	f := &Fleet{opts: Options{Timings: election.Timings{RenewPeriod: time.Millisecond}}}
	for _, answer := range []error{nil, ErrMissingPermissions, apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))} {
		replies := []error{apierrors.NewTooManyRequests("busy", 1), errors.New("connection refused"), answer}
		allowed := f.untilAnswered(t.Context(), func() (err error) {
			err, replies = replies[0], replies[1:]
			return err
		})
		if allowed != (answer == nil) || len(replies) > 0 {
			t.Errorf("answered with %v: allowed is %t, and %d replies are unread", answer, allowed, len(replies))
		}
	}
}
