package ownership

import (
	"maps"
	"path"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/election"
)

const (
	// restart is how long a fleet that has been seen running may be silent before it counts as gone.
	restart = time.Minute
	// firstRenewal is how long a fleet has to show that it runs, after its Leases were first seen.
	firstRenewal = 10 * time.Second
)

// A Rival is a running fleet of the same name, in another namespace.
type Rival struct {
	scopes []Scope
	// seniority is how much older it is than this fleet.
	seniority time.Duration
	renewed   time.Time
	goneAt    time.Time
}

// Rivals times other fleets on this process's clock. The zero value works.
type Rivals struct{ known map[string]Rival }

// Update returns, by namespace, the fleets that are running or only restarting.
func (rs *Rivals) Update(own election.View, others map[string]election.View, now time.Time) map[string]Rival {
	next := map[string]Rival{}
	for namespace, view := range others {
		rival, known := rs.known[namespace]
		switch {
		case !known && len(view.Members) > 0 && now.Sub(view.Renewed) < restart:
			rival.goneAt = now.Add(firstRenewal)
		case known && !view.Renewed.Equal(rival.renewed) && len(view.Members) > 0:
			rival.goneAt = now.Add(restart)
		}
		var scopes []Scope
		for _, peer := range view.Members {
			if note := NoteOf(peer); len(note.Controllers) > 0 {
				scopes = append(scopes, note.Scope)
			}
		}
		if len(scopes) > 0 {
			rival.scopes = scopes
		}
		// A fleet that has no Lease yet is the youngest of all.
		if rival.renewed, rival.seniority = view.Renewed, own.Since.Sub(view.Since); own.Since.IsZero() {
			rival.seniority = time.Second
		}
		next[namespace] = rival
	}
	rs.known = maps.Clone(next)
	maps.DeleteFunc(next, func(_ string, rival Rival) bool { return !now.Before(rival.goneAt) })
	return next
}

// Precedes reports whether this fleet must wait for the rival.
func (r Rival) Precedes(inATie bool) bool { return r.seniority > 0 || r.seniority == 0 && inATie }

// Overlaps reports whether the rival runs a controller over some of the same roots. confined replaces watched, if it is set.
func (r Rival) Overlaps(controller string, watched, confined []string) bool {
	return slices.ContainsFunc(r.scopes, func(s Scope) bool {
		ours, theirs := watched, s.Namespaces
		if len(confined) > 0 {
			ours = confined
		}
		if roots, said := s.Roots[controller]; len(roots) > 0 {
			theirs = roots
		} else if !said && len(confined) > 0 {
			return false // Format 1 does not say where such a controller works.
		}
		return slices.Contains(s.Controllers, controller) && (len(ours) == 0 || len(theirs) == 0 || matchesAny(ours, theirs) || matchesAny(theirs, ours))
	})
}

func matchesAny(globs, namespaces []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return slices.ContainsFunc(namespaces, func(namespace string) bool {
			matches, _ := path.Match(glob, namespace) // A malformed glob is compared as text.
			return matches || glob == namespace
		})
	})
}
