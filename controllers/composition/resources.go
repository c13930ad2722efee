package composition

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
	"github.com/flotilla-dev/flotilla/shard"
)

// The resourcesReconciler applies, prunes and deletes the resources of the synthesis in force, and writes slices' statuses.
type resourcesReconciler struct {
	client  client.Client
	runner  *reconcile.Runner
	applier applier.Client
	checker *resource.Checker
	slices  *shard.Children[*enov1.ResourceSlice]
	// schedules holds the *schedule of each Composition, by its key.
	schedules sync.Map
}

type resourcesReconciliation struct {
	*resourcesReconciler

	observed decide.Resources
	schedule *schedule
	// next returns the next entry in order. deadline is that of the current one's requests.
	next            func() (*resource.Entry, bool)
	began, deadline time.Time
}

func registerResources(fleet *shard.Fleet, opts Options, checker *resource.Checker) {
	const name = "composition-resources"
	r := &resourcesReconciler{
		client: fleet.Client(), runner: reconcile.NewRunner(fleet, name), applier: applier.New(fleet.Client(), decide.FieldManager), checker: checker,
	}
	controller := shard.NewController(fleet, shard.ControllerOptions[*enov1.Composition]{
		Name: name, Selector: opts.selector(), Reconcile: r.reconcile,
		Forget: func(key client.ObjectKey) { r.schedules.Delete(key); r.runner.Forget(key) },
	})
	r.slices = shard.Owns[*enov1.ResourceSlice](controller, shard.CacheOptions{})
}

func (r *resourcesReconciler) reconcile(ctx context.Context, comp *enov1.Composition) (time.Duration, error) {
	all, err := slicesOf(r.slices, comp)
	if err != nil || comp.Status.CurrentSynthesis == nil {
		return 0, err
	}
	key, o := client.ObjectKeyFromObject(comp), decide.ResourcesOf(comp, all)
	next, stop := iter.Pull(o.InOrder())
	defer stop()
	c := &resourcesReconciliation{resourcesReconciler: r, observed: o, next: next, began: time.Now()}
	epoch := fmt.Sprint(comp.Status.CurrentSynthesis.UUID, o.Teardown, o.Annotations)
	last, _ := r.schedules.Load(key)
	if c.schedule, _ = last.(*schedule); c.schedule == nil || c.schedule.epoch != epoch {
		c.schedule = &schedule{epoch: epoch, checks: map[apply.Key]check{}}
		r.schedules.Store(key, c.schedule)
	}
	again, err := reconcile.Run(ctx, r.runner, comp, reconcile.Steps[decide.Resources, enov1.ResourceState]{
		Observe: c.observe, Decide: decide.ForResources, Perform: c.perform, Store: c.store,
		MaxPlans: 2*len(o.Entries) + 1, // one for each write, one for each state, and one for the slices
	})
	if err != nil {
		r.schedules.Delete(key) // its times rest on states that are now lost
		return 0, err
	}
	return again, nil
}

func (c *resourcesReconciliation) perform(ctx context.Context, change plan.Change) error {
	switch change := change.(type) {
	case decide.PatchSliceStatus:
		return client.IgnoreNotFound(c.runner.PatchStatus(ctx, change.Slice, change.From, change.To))
	case decide.SetWriteMode:
		before := change.Slice.DeepCopy()
		metav1.SetMetaDataAnnotation(&change.Slice.ObjectMeta, decide.WriteModeAnnotation, change.Mode)
		return c.client.Patch(ctx, change.Slice, client.MergeFrom(before))
	}

	ctx, cancel := context.WithDeadline(ctx, c.deadline)
	defer cancel()
	r := c.observed.Current
	switch change := change.(type) {
	case decide.ApplyResource:
		r.Live, r.Err = c.applier.Apply(ctx, change.Desired)
	case decide.ReplaceResource:
		r.Live, r.Err = c.applier.Replace(ctx, change.Desired, change.Live)
	case decide.DeleteResource:
		r.Err = client.IgnoreNotFound(c.client.Delete(ctx, change.Live, client.Preconditions{UID: new(change.Live.GetUID())}))
	}
	if r.Written = true; r.Err != nil {
		// The server's message may quote the resource, so it stays out of the log. Nor does a conflict end the others' turn.
		return fmt.Errorf("%s; the ResourceSlice's status has the message", cmp.Or(apierrors.ReasonForError(r.Err), "Error"))
	}
	return nil
}

// store notes the current resource's state in its slice, which is written at the end, and schedules its next step.
func (c *resourcesReconciliation) store(_ context.Context, state *enov1.ResourceState) error {
	r := c.observed.Current
	*r.State, c.observed.Current = *state, nil
	c.dueAt(c.schedule.add(r.Key, r.Next(r.Settings, c.observed.Teardown), r.Settings.Interval, state.ReconciliationError != ""))
	return nil
}

func (c *resourcesReconciliation) dueAt(due time.Time) {
	if next := &c.observed.NextDue; !due.IsZero() && (next.IsZero() || due.Before(*next)) {
		*next = due
	}
}
