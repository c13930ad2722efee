package application

import (
	"context"
	"fmt"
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
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

// noteDiscovery tells the guards if a chart may have left objects out for want of an API that is only down.
func (v *visit) noteDiscovery(c report.Comparison) {
	if slices.Contains(c.Types, string(v1alpha1.SourceTypeHelm)) {
		c.Guards.Undiscovered = v.session.Undiscovered()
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

// inspectTasks gives the guards fresh evidence on objects that are about to be deleted.
func (v *visit) inspectTasks(ctx context.Context, tasks []*decide.Task) error {
	for _, task := range tasks {
		if err := v.inspect(ctx, task.Guards, task.Live); err != nil {
			return err
		}
	}
	return nil
}

// inspect fails only if the reconcile must end. Any other failure is evidence too.
func (v *visit) inspect(ctx context.Context, guards *deletion.Guards, live *unstructured.Unstructured) error {
	key, found := apply.KeyOf(live), inspection{at: time.Now()}
	if found.Need, found.Err = v.need(ctx, guards, live); found.Err != nil && shard.Interrupted(ctx, found.Err) {
		return found.Err
	}
	if guards.Evidence == nil {
		guards.Evidence = map[apply.Key]deletion.Evidence{}
	}
	guards.Evidence[key] = found.Evidence
	v.memory.inspections.keep(key, found)
	return nil
}

// need asks the Applications that have declared live, and then its neighbours.
func (v *visit) need(ctx context.Context, guards *deletion.Guards, live *unstructured.Unstructured) (string, error) {
	key := apply.KeyOf(live)
	for _, instance := range deletion.WantedBy(live, v.subject.Instance) {
		name, other := client.ObjectKey{Namespace: v.Namespace, Name: instance}, &v1alpha1.Application{}
		if namespace, rest, elsewhere := strings.Cut(instance, "_"); elsewhere {
			name = client.ObjectKey{Namespace: namespace, Name: rest}
		}
		if err := v.client.Get(ctx, name, other); err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
		if need := deletion.Declares(other, key); need != "" {
			return need, nil
		}
	}
	if neighbours, ok := deletion.NeighboursOf(key); ok {
		return v.session.FirstIn(ctx, neighbours, func(neighbour *unstructured.Unstructured) string { return guards.Need(key, neighbour) })
	}
	return "", nil
}

// spared lists the surplus objects that a prune would keep. Where the policy prunes, it first gathers the evidence
// that the guards ask for, so that no sync is started in vain.
func (f *refresh) spared(ctx context.Context, c report.Comparison) []v1alpha1.ApplicationCondition {
	f.noteDiscovery(c)
	c.Guards.Evidence = f.memory.inspections.since(f.demand.since)
	policy := f.app.Spec.AutoSync()
	var kept []string
	for _, item := range c.Items {
		if !item.Surplus() || !item.Drifted() {
			continue
		}
		if policy != nil && policy.Prune && item.Prune(nil).Outcome == deletion.Inspect && f.inspect(ctx, c.Guards, item.Live) != nil {
			break
		}
		if verdict := item.Prune(nil); verdict.Outcome == deletion.Keep {
			kept = append(kept, fmt.Sprintf("%s: %s", item.Key, verdict.Reason))
		}
	}
	if len(kept) == 0 {
		return nil
	}
	if c.Guards.Undiscovered != "" {
		f.within(retryPause)
	}
	return []v1alpha1.ApplicationCondition{{Type: report.ConditionKept, Message: "A prune keeps " + listed(kept)}}
}

// declareShared notes on the objects that another Application tracks that this one wants them too.
func (f *refresh) declareShared(ctx context.Context, items []compare.Item) {
	for _, item := range items {
		if item.SharedWith == "" || item.Refusal != nil || f.app.DeletionTimestamp != nil {
			continue
		}
		if err := f.session.Declare(ctx, item.Live); apierrors.IsConflict(err) {
			f.within(shortPause)
		} else if err != nil {
			f.within(time.Minute)
		}
	}
}

// listed joins as many entries as a message has room for.
func listed(entries []string) string {
	const most = 10
	if len(entries) > most {
		entries = append(entries[:most:most], fmt.Sprintf("and %d more", len(entries)-most))
	}
	return strings.Join(entries, "; ")
}
