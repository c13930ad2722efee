package application

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

// noteDiscovery tells the guards if a chart may have left objects out for want of an API that is only down.
func (c *reconciliation) noteDiscovery(compared *decide.Comparison) {
	if slices.Contains(compared.Types, string(v1alpha1.SourceTypeHelm)) {
		compared.Guards.Undiscovered = c.session.Undiscovered()
	}
}

// inspections saves comparisons from gathering the same evidence more than once a poll. No deletion relies on them.
type inspections struct {
	mu    sync.Mutex
	byKey map[apply.Key]inspection
}

type inspection struct {
	deletion.Evidence
	at time.Time
}

func (is *inspections) keep(key apply.Key, found inspection) {
	is.mu.Lock()
	defer is.mu.Unlock()
	if is.byKey == nil {
		is.byKey = map[apply.Key]inspection{}
	}
	is.byKey[key] = found
}

// since forgets what is older than t, and returns the rest.
func (is *inspections) since(t time.Time) map[apply.Key]deletion.Evidence {
	is.mu.Lock()
	defer is.mu.Unlock()
	maps.DeleteFunc(is.byKey, func(_ apply.Key, found inspection) bool { return found.at.Before(t) })
	evidence := make(map[apply.Key]deletion.Evidence, len(is.byKey))
	for key, found := range is.byKey {
		evidence[key] = found.Evidence
	}
	return evidence
}

// inspect fails only if the reconcile must end. Any other failure is evidence too.
func (c *reconciliation) inspect(ctx context.Context, guards *deletion.Guards, live *unstructured.Unstructured) error {
	key, found := apply.KeyOf(live), inspection{at: c.now}
	if found.Need, found.Err = c.need(ctx, guards, live); found.Err != nil && shard.Interrupted(ctx, found.Err) {
		return found.Err
	}
	if guards.Evidence == nil {
		guards.Evidence = map[apply.Key]deletion.Evidence{}
	}
	guards.Evidence[key] = found.Evidence
	c.state.inspections.keep(key, found)
	return nil
}

// need asks the Applications that have declared live, and then its neighbours.
func (c *reconciliation) need(ctx context.Context, guards *deletion.Guards, live *unstructured.Unstructured) (string, error) {
	key := apply.KeyOf(live)
	for _, instance := range deletion.WantedBy(live, c.subject.Instance) {
		name, other := client.ObjectKey{Namespace: c.Namespace, Name: instance}, &v1alpha1.Application{}
		if namespace, rest, elsewhere := strings.Cut(instance, "_"); elsewhere {
			name = client.ObjectKey{Namespace: namespace, Name: rest}
		}
		if err := c.client.Get(ctx, name, other); err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
		if need := deletion.Declares(other, key); need != "" {
			return need, nil
		}
	}
	if neighbours, ok := deletion.NeighboursOf(key); ok {
		return c.session.FirstIn(ctx, neighbours, func(neighbour *unstructured.Unstructured) string { return guards.Need(key, neighbour) })
	}
	return "", nil
}

// inspectSurplus gathers the evidence that the guards ask for where the policy prunes, so that no sync is started in vain.
func (f *refresh) inspectSurplus(ctx context.Context, c *decide.Comparison) error {
	f.noteDiscovery(c)
	c.Guards.Evidence = f.state.inspections.since(f.observed.Demand.Since)
	if policy := f.app.Spec.AutoSync(); policy == nil || !policy.Prune {
		return nil
	}
	for _, item := range c.Items {
		if item.Surplus() && item.Drifted() && item.Prune(nil).Outcome == deletion.Inspect {
			if err := f.inspect(ctx, c.Guards, item.Live); err != nil {
				return err
			}
		}
	}
	return nil
}
