package composition

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

// roundLimit is how long one Composition keeps a worker before its progress is stored and others get a turn.
const roundLimit = 5 * time.Second

// The keeper applies, prunes and deletes the resources of the synthesis in force, and writes slices' statuses.
type keeper struct {
	client     client.Client
	applier    applier.Client
	checker    *resource.Checker
	slices     *shard.Children[*enov1.ResourceSlice]
	timetables timetables
}

// A round is one reconcile of the keeper.
type round struct {
	*keeper
	*timetable

	annotations map[string]string
	teardown    bool
	entries     []*resource.Entry
	began       time.Time
	// next is the earliest time at which anything is due, or zero.
	next time.Time
}

func (k *keeper) reconcile(ctx context.Context, comp *enov1.Composition) (time.Duration, error) {
	all, err := slicesOf(k.slices, comp)
	if err != nil {
		return 0, err
	}
	inForce, missing := pick(all, comp.Status.CurrentSynthesis)
	teardown := tearingDown(comp)
	if len(inForce) == 0 || len(missing) > 0 && !teardown {
		return 0, nil // groups cannot be ordered from part of an output; a new synthesis is on its way
	}
	if !teardown && eno.CheckWriteSwitches(comp.Annotations) != nil {
		return 0, nil // the Composition's status names the annotation, and an edit of it wakes this
	}
	stored := make([]*enov1.ResourceSlice, len(inForce))
	for i, slice := range inForce {
		stored[i] = slice.DeepCopy()
	}
	r := &round{keeper: k, annotations: settingsOf(comp), teardown: teardown, entries: resource.Entries(inForce), began: time.Now()}
	if reopened, err := r.reopen(ctx, inForce, stored); reopened || err != nil {
		return 0, err
	}
	r.timetable = k.timetables.of(client.ObjectKeyFromObject(comp), fmt.Sprint(comp.Status.CurrentSynthesis.UUID, teardown, r.annotations))

	walk := resource.WalkUp
	if teardown {
		walk = resource.WalkDown
	}
	walk(r.entries, func(e *resource.Entry) { r.consider(ctx, e) })
	for i, slice := range inForce {
		if err := r.store(ctx, slice, stored[i]); err != nil {
			k.timetables.forget(client.ObjectKeyFromObject(comp)) // its times rest on states that are now lost
			return 0, err
		}
	}
	if r.next.IsZero() {
		return 0, nil
	}
	return max(time.Until(r.next), time.Millisecond), nil
}

// settingsOf returns the annotations that a Composition's resources inherit.
func settingsOf(comp *enov1.Composition) map[string]string {
	settings := resource.Inherited(comp.Annotations)
	if abandoning(comp) {
		settings[resource.SymphonyDeleting] = "true"
	}
	return settings
}

// reopen marks resources as not reconciled if the Composition has changed the way they are written, as by
// dropping disable-reconciliation. The slice's annotation follows, so no crash can lose the change.
func (r *round) reopen(ctx context.Context, inForce, stored []*enov1.ResourceSlice) (reopened bool, err error) {
	mode := resource.WriteMode(r.annotations)
	for i, slice := range inForce {
		if r.teardown || slice.Annotations[writeModeAnnotation] == mode {
			continue
		}
		for j, manifest := range slice.Spec.Resources {
			if !manifest.Deleted {
				slice.Status.Resources[j].Reconciled = false
			}
		}
		if err := r.store(ctx, slice, stored[i]); err != nil {
			return false, err
		}
		before := slice.DeepCopy()
		metav1.SetMetaDataAnnotation(&slice.ObjectMeta, writeModeAnnotation, mode)
		if err := r.client.Patch(ctx, slice, client.MergeFrom(before)); err != nil {
			return false, err
		}
		reopened = true
	}
	return reopened, nil
}

// store writes a slice's states, if they have changed.
func (r *round) store(ctx context.Context, slice, stored *enov1.ResourceSlice) error {
	if equality.Semantic.DeepEqual(slice.Status, stored.Status) {
		return nil
	}
	return client.IgnoreNotFound(status.Patch(ctx, r.client, slice, stored.Status, slice.Status))
}

// consider takes an entry's next step if that is due.
func (r *round) consider(ctx context.Context, e *resource.Entry) {
	settings, unread := e.Settings(r.annotations)
	step := e.Next(settings, r.teardown)
	if step == resource.Settled {
		return
	}
	now := time.Now()
	due := r.due(e.Key, step, settings.Interval, now)
	switch {
	case due.After(now):
	case now.Sub(r.began) > roundLimit || ctx.Err() != nil:
		due = now
	default:
		e.State.ReconciliationError = ""
		if err := r.take(ctx, e, step, settings); err != nil {
			e.State.ReconciliationError = resource.Clip(fmt.Sprintf("%s: %v", e.Key, err))
		} else if step == resource.Spare && unread != nil {
			e.State.ReconciliationError = resource.Clip(fmt.Sprintf("%s is left in place: %v", e.Key, unread))
		}
		due = r.book(e.Key, e.Next(settings, r.teardown), settings.Interval, e.State.ReconciliationError != "")
	}
	if !due.IsZero() && (r.next.IsZero() || due.Before(r.next)) {
		r.next = due
	}
}
