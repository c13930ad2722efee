package application

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A searchCause is why the status may not list all of an Application's objects. A later one outranks an earlier one.
type searchCause int

const (
	noSearch searchCause = iota
	// statusIsNew has no sign of a former life, so the search can wait to be shared.
	statusIsNew
	statusIsLost
	// lastChance is the cascade, after which nothing would find an object.
	lastChance
)

// searching reads the destination, and adds the objects of other kinds that carry the Application's mark.
type searching struct {
	*live.Session
	visit *visit
}

// Observe implements compare.Live.
func (s searching) Observe(ctx context.Context, refs []compare.Ref) (compare.Objects, error) {
	v, m := s.visit, &s.visit.memory.search
	more, heeded := m.unlisted(v)
	found, err := s.Session.Observe(ctx, slices.Concat(refs, more))
	if partly, ok := errors.AsType[*compare.Unreadable](err); ok {
		// The comparison will fill the status, so the search must begin now.
		found = partly.Rest
	} else if err != nil {
		return nil, err
	} else {
		m.forgetAbsent(more, found)
	}
	if awaited := m.require(v, found); awaited != nil && awaited != heeded {
		return nil, live.ErrPending
	}
	return found, err
}

// searchMemory is an Application's latest search, and what the status has yet to learn from it.
type searchMemory struct {
	mu    sync.Mutex
	cause searchCause
	// search is the latest, and urgent the latest that comparisons must wait for. heeded is urgent once found has its result.
	search, urgent, heeded *live.Search
	settled                bool
	found                  []compare.Ref
	// err says why an urgent search was incomplete, until the rest has been searched.
	err error
	// needed says that the status was in doubt as the search began. Otherwise it is only a precaution, for which
	// one broken API must not hold up every cascade in the cluster.
	needed bool
}

// unlisted takes in the result of a search that has ended, and returns what the status does not list.
func (m *searchMemory) unlisted(v *visit) (_ []compare.Ref, heeded *live.Search) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !v.session.Began(m.search) {
		m.cause, m.search, m.urgent, m.found, m.err = noSearch, nil, nil, nil, nil
		return nil, nil
	}
	if found, err := m.search.Result(); !m.settled && !errors.Is(err, live.ErrPending) {
		m.found, m.settled = append(m.found, found...), true
		if m.search.Urgent {
			m.heeded = m.search
		}
		if m.search.Urgent || m.err != nil {
			m.err = err
		}
		if m.err != nil {
			m.search, m.settled = v.session.Search(m.search.Rest()), false
		}
	}
	if m.needed {
		v.unsearched = m.err
	}
	if len(m.found) == 0 {
		return nil, m.heeded
	}
	listed := map[apply.Key]bool{}
	for _, r := range v.stored.Status.Resources {
		listed[compare.KeyOf(r)] = true
	}
	m.found = slices.DeleteFunc(m.found, func(ref compare.Ref) bool {
		return listed[ref.Key] || v.subject.Project.Permit(ref.Key, v.subject.Cluster) != nil
	})
	return slices.Clone(m.found), m.heeded
}

func (m *searchMemory) forgetAbsent(asked []compare.Ref, found compare.Objects) {
	absent := map[apply.Key]bool{}
	for _, ref := range asked {
		absent[ref.Key] = found[ref.Key] == nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.found = slices.DeleteFunc(m.found, func(ref compare.Ref) bool { return absent[ref.Key] })
}

// require begins the search that the Application calls for, and returns the one whose result it needs, if any.
func (m *searchMemory) require(v *visit, found compare.Objects) *live.Search {
	cause, opts := searchFor(v.stored, found, v.subject.Owns, time.Now())
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case cause > m.cause:
		m.needed = m.err != nil || statusInDoubt(v.stored, time.Now())
		m.cause, m.search, m.settled = cause, v.session.Search(opts), false
		if opts.Urgent {
			m.urgent = m.search
		}
	case cause == noSearch && m.cause != lastChance && (m.urgent == nil || m.urgent == m.heeded):
		m.cause = noSearch
	}
	return m.urgent
}

// searchFor says whether and how to look for app's objects, given those that its manifests and status have led to.
func searchFor(app *v1alpha1.Application, found compare.Objects, owns func(*unstructured.Unstructured) bool, now time.Time) (searchCause, live.SearchOptions) {
	inDoubt := statusInDoubt(app, now)
	if app.DeletionTimestamp != nil && slices.ContainsFunc(app.Finalizers, decide.IsCascadeFinalizer) {
		return lastChance, live.SearchOptions{Urgent: true, Unlabelled: inDoubt}
	}
	if !inDoubt {
		return noSearch, live.SearchOptions{}
	}
	cause, opts, state := statusIsNew, live.SearchOptions{}, app.Status.OperationState
	for _, obj := range found {
		if owns(obj) && (state == nil || obj.GetCreationTimestamp().Time.Before(state.StartedAt.Time)) {
			cause, opts.Urgent = statusIsLost, true
			opts.Unlabelled = opts.Unlabelled || apply.Label(obj, v1alpha1.LabelAppSlot) == ""
		}
	}
	return cause, opts
}

// statusInDoubt reports a list of objects that is empty, has just come from a backup, or is cut short and matters now.
func statusInDoubt(app *v1alpha1.Application, now time.Time) bool {
	status, young := app.Status, now.Sub(app.CreationTimestamp.Time) < time.Hour
	truncated := slices.ContainsFunc(status.Conditions, func(c v1alpha1.ApplicationCondition) bool { return c.Type == report.ConditionTruncated })
	return len(status.Resources) == 0 || (young && restored(app)) || (truncated && argocd.Running(app))
}

// restored reports a status that is older than its Application.
func restored(app *v1alpha1.Application) bool {
	const clockSkew = time.Minute
	at := app.Status.ReconciledAt
	return at != nil && at.Time.Before(app.CreationTimestamp.Add(-clockSkew))
}

// warnings tells of a search that could not read some kind.
func (m *searchMemory) warnings() []v1alpha1.ApplicationCondition {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err == nil {
		return nil
	}
	return []v1alpha1.ApplicationCondition{{Type: report.ConditionSearch, Message: "Objects that the status does not list may have been missed: " + m.err.Error()}}
}
