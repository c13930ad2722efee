package compare

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Unreadable is the error of a read that has failed for some kinds only, as when their API is down.
// A comparison goes on with the rest. Whoever needs every object takes it for any other error.
type Unreadable struct {
	Kinds map[schema.GroupKind]error
	// Rest is what has been read of the other kinds.
	Rest Objects
}

// Add notes a kind's first failure.
func (u *Unreadable) Add(kind schema.GroupKind, cause error) {
	if u.Kinds == nil {
		u.Kinds = map[schema.GroupKind]error{}
	}
	if u.Kinds[kind] == nil {
		u.Kinds[kind] = fmt.Errorf("%s: %w", kind, cause)
	}
}

// absorb takes in the kinds that a read has failed for, and returns the objects of all others.
func (u *Unreadable) absorb(found Objects, err error) (Objects, error) {
	if partly, ok := errors.AsType[*Unreadable](err); ok {
		found, err = partly.Rest, nil
		if u.Kinds == nil {
			u.Kinds = map[schema.GroupKind]error{}
		}
		maps.Copy(u.Kinds, partly.Kinds)
	}
	if len(u.Kinds) > 0 {
		maps.DeleteFunc(found, func(key apply.Key, _ *unstructured.Unstructured) bool { return u.Kinds[key.GroupKind()] != nil })
	}
	return found, err
}

func (u *Unreadable) sorted() []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(u.Kinds), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
}

// Unwrap returns the failure of the first kind.
func (u *Unreadable) Unwrap() error { return u.Kinds[u.sorted()[0]] }

func (u *Unreadable) Error() string { return u.Unwrap().Error() }

// doubtUnreadable makes the objects of the kinds that could not be read Unknown. Those that only status knows stay
// listed. A kind with no such object does not concern the comparison.
func (s *Subject) doubtUnreadable(c *Comparison) {
	failed := c.Unreadable.Kinds
	if len(failed) == 0 {
		return
	}
	concerned, listed := map[schema.GroupKind]error{}, map[apply.Key]bool{}
	for i := range c.Items {
		item := &c.Items[i]
		if cause := failed[item.GroupKind()]; cause != nil && !item.Hook {
			item.Doubt, item.Diff.Modified = cause, true
			concerned[item.GroupKind()] = cause
		}
		listed[item.Key] = true
	}
	for _, r := range s.App.Status.Resources {
		if key := KeyOf(r); failed[key.GroupKind()] != nil && !listed[key] && !r.Hook {
			r.Status, r.RequiresPruning, r.Health = v1alpha1.SyncUnknown, false, &v1alpha1.HealthStatus{Status: v1alpha1.HealthUnknown}
			c.Unread, concerned[key.GroupKind()] = append(c.Unread, r), failed[key.GroupKind()]
		}
	}
	c.Unreadable.Kinds = concerned
	for _, kind := range c.Unreadable.sorted() {
		c.warn(v1alpha1.ConditionComparisonError, "%v", concerned[kind])
		c.Guards.Unreadable = kind.String()
	}
}
