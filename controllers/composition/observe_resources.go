package composition

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// reconcileLimit is how long one Composition keeps a worker before its progress is stored and others get a turn.
	reconcileLimit = 5 * time.Second
	// stepLimit ends a step on a resource whose webhook or aggregated server does not answer.
	// It leaves room for a dry run and a write that each wait 30 s for a webhook.
	stepLimit = 75 * time.Second
)

var errNoNamespace = errors.New("metadata.namespace is missing, and none is filled in")

// observe reads the next resource that is due, or checks the readiness of the one that has just been written.
func (c *resourcesReconciliation) observe(ctx context.Context, now time.Time, _ plan.Outcomes) (decide.Resources, error) {
	if c.observed.Current == nil {
		c.observed.Current, c.deadline = c.nextDue(ctx, now), now.Add(stepLimit)
	}
	ctx, cancel := context.WithDeadline(ctx, c.deadline)
	defer cancel()
	switch r := c.observed.Current; {
	case r == nil || r.Step == resource.Leave:
	case r.Step == resource.Remove && !r.Written:
		r.Live, r.Err = c.readUnwanted(ctx, r.Entry)
	case r.Step != resource.Remove:
		if !r.Written && r.Fault == nil {
			r.Err = c.readWanted(ctx, r, now)
		}
		if r.ReadySince = nil; r.State.Ready == nil {
			if since, ready := c.checker.Ready(ctx, r.Checks, r.Live, now); ready {
				r.ReadySince = &metav1.Time{Time: since}
			}
		}
	}
	return c.observed, nil
}

func (c *resourcesReconciliation) nextDue(ctx context.Context, now time.Time) *decide.Resource {
	for e, ok := c.next(); ok; e, ok = c.next() {
		settings, err := e.Settings(c.observed.Annotations)
		step := e.Next(settings, c.observed.Teardown)
		if step == resource.Settled {
			continue
		}
		switch due := c.schedule.due(e.Key, step, settings.Interval, now); {
		case due.After(now):
			c.dueAt(due)
		case now.Sub(c.began) > reconcileLimit || ctx.Err() != nil:
			c.dueAt(now)
		default:
			return &decide.Resource{Entry: e, Step: step, Settings: settings, SettingsErr: err}
		}
	}
	return nil
}

func (r *resourcesReconciler) readWanted(ctx context.Context, wanted *decide.Resource, now time.Time) (err error) {
	if wanted.Settings.Disabled && len(wanted.Checks) == 0 {
		return nil
	}
	if err := r.place(wanted.Object); err != nil {
		return err
	}
	switch wanted.Live, err = r.applier.Get(ctx, wanted.Object); {
	case !wanted.Updatable(now):
	case wanted.Settings.Replace:
		wanted.DryRun, err = r.applier.DryRun().Replace(ctx, wanted.Object, wanted.Live)
	default:
		wanted.DryRun, err = r.applier.DryRun().Apply(ctx, wanted.Object)
	}
	return err
}

func (r *resourcesReconciler) readUnwanted(ctx context.Context, e *resource.Entry) (*unstructured.Unstructured, error) {
	err := r.place(e.Object)
	if meta.IsNoMatchError(err) {
		// The manifest's version may be gone while the object lives on in another.
		var mapping *meta.RESTMapping
		if mapping, err = r.client.RESTMapper().RESTMapping(e.Key.GroupKind()); err == nil {
			e.Object.SetGroupVersionKind(mapping.GroupVersionKind)
			err = r.place(e.Object)
		}
	}
	switch {
	case meta.IsNoMatchError(err) || errors.Is(err, errNoNamespace):
		return nil, nil // it cannot exist
	case err != nil:
		return nil, err
	}
	return r.applier.Get(ctx, e.Object)
}

func (r *resourcesReconciler) place(obj *unstructured.Unstructured) error {
	switch namespaced, err := r.client.IsObjectNamespaced(obj); {
	case err != nil:
		return err
	case !namespaced:
		obj.SetNamespace("")
	case obj.GetNamespace() == "":
		return errNoNamespace
	}
	return nil
}
