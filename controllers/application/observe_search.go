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
	// cascading is the last chance: after a cascade nothing would find an object.
	cascading
)

// A searcher reads the destination, and adds the objects of other kinds that carry the Application's mark.
type searcher struct {
	*live.Session
	reconciliation *reconciliation
}

// Observe implements compare.Live.
func (s searcher) Observe(ctx context.Context, refs []compare.Ref) (compare.Objects, error) {
	c, search := s.reconciliation, &s.reconciliation.state.search
	more, heeded := search.unlisted(c)
	found, err := s.Session.Observe(ctx, slices.Concat(refs, more))
	if partly, ok := errors.AsType[*compare.Unreadable](err); ok {
		// The comparison will fill the status, so the search must begin now.
		found = partly.Rest
	} else if err != nil {
		return nil, err
	} else {
		search.forgetAbsent(more, found)
	}
	if awaited := search.require(c, found); awaited != nil && awaited != heeded {
		return nil, live.ErrPending
	}
	return found, err
}

// objectSearch is an Application's latest search, and what the status has yet to learn from it.
type objectSearch struct {
	mu    sync.Mutex
	cause searchCause
	// urgent is the latest search that comparisons must wait for. heeded is urgent once found has its result.
	latest, urgent, heeded *live.Search
	settled                bool
	found                  []compare.Ref
	// err says why an urgent search was incomplete, until the rest has been searched.
	err error
	// needed says that the status was in doubt as the search began. Otherwise it is only a precaution, for which
	// one broken API must not hold up every cascade in the cluster.
	needed bool
}

// unlisted takes in the result of a search that has ended, and returns what the status does not list.
func (search *objectSearch) unlisted(c *reconciliation) (_ []compare.Ref, heeded *live.Search) {
	search.mu.Lock()
	defer search.mu.Unlock()
	if !c.session.Began(search.latest) {
		search.cause, search.latest, search.urgent, search.found, search.err = noSearch, nil, nil, nil, nil
		return nil, nil
	}
	if found, err := search.latest.Result(); !search.settled && !errors.Is(err, live.ErrPending) {
		search.found, search.settled = append(search.found, found...), true
		if search.latest.Urgent {
			search.heeded = search.latest
		}
		if search.latest.Urgent || search.err != nil {
			search.err = err
		}
		if search.err != nil {
			search.latest, search.settled = c.session.Search(search.latest.Rest()), false
		}
	}
	if search.needed {
		c.unsearched = search.err
	}
	if len(search.found) == 0 {
		return nil, search.heeded
	}
	listed := map[apply.Key]bool{}
	for _, r := range c.app.Status.Resources {
		listed[compare.KeyOf(r)] = true
	}
	search.found = slices.DeleteFunc(search.found, func(ref compare.Ref) bool {
		return listed[ref.Key] || c.subject.Project.Permit(ref.Key, c.subject.Cluster) != nil
	})
	return slices.Clone(search.found), search.heeded
}

func (search *objectSearch) forgetAbsent(asked []compare.Ref, found compare.Objects) {
	absent := map[apply.Key]bool{}
	for _, ref := range asked {
		absent[ref.Key] = found[ref.Key] == nil
	}
	search.mu.Lock()
	defer search.mu.Unlock()
	search.found = slices.DeleteFunc(search.found, func(ref compare.Ref) bool { return absent[ref.Key] })
}

// require begins the search that the Application calls for, and returns the one whose result it needs, if any.
func (search *objectSearch) require(c *reconciliation, found compare.Objects) *live.Search {
	cause, opts := searchFor(c.app, found, c.subject.Owns, c.now)
	search.mu.Lock()
	defer search.mu.Unlock()
	switch {
	case cause > search.cause:
		search.needed = search.err != nil || decide.StatusInDoubt(c.app, c.now)
		search.cause, search.latest, search.settled = cause, c.session.Search(opts), false
		if opts.Urgent {
			search.urgent = search.latest
		}
	case cause == noSearch && search.cause != cascading && (search.urgent == nil || search.urgent == search.heeded):
		search.cause = noSearch
	}
	return search.urgent
}

// searchFor says whether and how to look for app's objects, given those that its manifests and status have led to.
func searchFor(app *v1alpha1.Application, found compare.Objects, owns func(*unstructured.Unstructured) bool, now time.Time) (searchCause, live.SearchOptions) {
	inDoubt := decide.StatusInDoubt(app, now)
	if decide.Cascading(app) {
		return cascading, live.SearchOptions{Urgent: true, Unlabelled: inDoubt}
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

// incomplete says why a search could not read some kind.
func (search *objectSearch) incomplete() error {
	search.mu.Lock()
	defer search.mu.Unlock()
	return search.err
}
