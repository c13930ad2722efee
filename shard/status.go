package shard

import (
	"context"
	"slices"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// Status is a fleet's state, as its Leases show it.
type Status struct {
	// Leader is empty while there is none.
	Leader  string         `json:"leader"`
	Epoch   uint64         `json:"epoch"`
	Members []MemberStatus `json:"members"`
	// Unowned counts the slots that no member holds.
	Unowned int `json:"unowned"`
	// Moving counts the slots that have been taken from a member, which has yet to let them go.
	Moving int `json:"moving"`
	// Unserved counts, by controller, the slots whose holder lacks that controller or one of the fleet's namespaces.
	Unserved map[string]int `json:"unserved"`
	// UnservedNamespaces holds the watched namespaces that some member cannot read.
	UnservedNamespaces []string `json:"unservedNamespaces,omitempty"`
	// Orders is what operators have asked of the fleet.
	Orders Orders `json:"orders"`
	// Quarantined names the objects that are not reconciled, because their owners kept dying at them.
	Quarantined []string `json:"quarantined,omitempty"`
	// Problem says what is wrong with the stored assignment or orders.
	Problem string `json:"problem,omitempty"`
}

// MemberStatus is one member's part of a [Status].
type MemberStatus struct {
	Name string          `json:"name"`
	Term election.TermID `json:"term"`
	// SilentSeconds is the time since its last renewal.
	SilentSeconds float64 `json:"silentSeconds"`
	// Expired is true if that is longer than its Lease lasts.
	Expired     bool     `json:"expired"`
	Slots       []int    `json:"slots"`
	Leaving     []int    `json:"leaving"`
	Controllers []string `json:"controllers"`
	// Namespaces is empty for all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Objects counts its roots by kind, as of its last renewal.
	Objects map[string]int `json:"objects"`
	// Held says why a controller is doing nothing for now.
	Held map[string]string `json:"held,omitempty"`
}

// ReadStatus returns the state of a fleet. It needs only the right to list Leases.
func ReadStatus(ctx context.Context, leases election.Leases, fleet string) (Status, error) {
	view, err := election.Read(ctx, leases, fleet)
	return statusOf(view), err
}

// Holder returns the member that holds a slot, and whether the slot is leaving it.
func (s Status) Holder(slot int) (member *MemberStatus, leaving bool) {
	for i, m := range s.Members {
		if leaving := slices.Contains(m.Leaving, slot); leaving || slices.Contains(m.Slots, slot) {
			return &s.Members[i], leaving
		}
	}
	return nil, false
}

func statusOf(view election.View) Status {
	status := Status{Leader: view.Leader.Name(), Members: []MemberStatus{}, Unowned: slots.Count}
	a, err := ownership.Decode(view.Record)
	if status.Epoch = a.Epoch; err != nil {
		status.Problem = err.Error()
	} else if !a.Open {
		status.Problem = "the assignment is new, and waits until any earlier holder's Lease has run out"
	}
	status.Quarantined = a.Quarantined()
	orders, err := ownership.DecodeOrders(view.Orders)
	if status.Orders = Orders(orders); err != nil {
		status.Problem = err.Error()
	}
	// A new member says what it serves a moment after it has joined.
	var known []MemberStatus
	for _, peer := range view.Members {
		note, grant := ownership.NoteOf(peer), a.Grants[peer.Term]
		status.Members = append(status.Members, MemberStatus{
			Name: peer.Term.Name(), Term: peer.Term, SilentSeconds: peer.Silent.Seconds(), Expired: peer.Expired(),
			Slots: slices.AppendSeq([]int{}, grant.Slots.All()), Leaving: slices.AppendSeq([]int{}, grant.Leaving.All()),
			Controllers: note.Controllers, Namespaces: note.Namespaces, Objects: note.Objects, Held: note.Held,
		})
		if peer.Note != "" {
			known = append(known, status.Members[len(status.Members)-1])
		}
		if !peer.Expired() {
			status.UnservedNamespaces = append(status.UnservedNamespaces, note.Unreadable...)
			status.Unowned -= grant.Slots.Len() + grant.Leaving.Len()
			status.Moving += grant.Leaving.Len()
		}
	}
	status.Unserved = unserved(known)
	status.UnservedNamespaces = slices.Compact(slices.Sorted(slices.Values(status.UnservedNamespaces)))
	return status
}

func unserved(members []MemberStatus) map[string]int {
	counts := map[string]int{}
	for _, m := range members {
		for _, controller := range m.Controllers {
			counts[controller] = 0
		}
	}
	for _, m := range members {
		narrow := slices.ContainsFunc(members, m.lacksNamespacesOf)
		for controller := range counts {
			if narrow || !slices.Contains(m.Controllers, controller) {
				counts[controller] += len(m.Slots)
			}
		}
	}
	return counts
}

func (m MemberStatus) lacksNamespacesOf(other MemberStatus) bool {
	if len(m.Namespaces) == 0 || len(other.Controllers) == 0 {
		return false
	}
	return len(other.Namespaces) == 0 || slices.ContainsFunc(other.Namespaces, func(n string) bool { return !slices.Contains(m.Namespaces, n) })
}
