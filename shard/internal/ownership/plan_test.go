package ownership

import (
	"maps"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

func TestPlan(t *testing.T) {
	type grants = map[election.TermID]Grant
	type notes = map[election.TermID]Note
	const a, b election.TermID = "a_10s_1", "b_10s_1"
	one, two, both := slots.NewSet(1), slots.NewSet(2), slots.NewSet(1, 2)
	leaving := grants{a: {Slots: one, Leaving: two, LeavingSince: 5}, b: {}}
	at := func(epoch uint64) Note { return Note{Lineage: "L", Epoch: epoch} }
	draining := func(lineage string, epoch uint64, busy slots.Set) Note {
		return Note{Draining: Draining{lineage, epoch, busy}}
	}

	tests := map[string]struct {
		closed, incomplete, unsettled bool
		over                          election.TermID
		busy                          slots.Set
		before                        grants
		notes                         notes
		want                          grants
	}{
		"free slots are granted":                  {notes: notes{a: {}, b: {}}, want: grants{a: {Slots: one}, b: {Slots: two}}},
		"a cold start waits for its members":      {unsettled: true, notes: notes{a: {}}},
		"a held slot is first marked leaving":     {before: grants{a: {Slots: both}}, notes: notes{a: at(7), b: {}}, want: grants{a: {Slots: one, Leaving: two, LeavingSince: 8}, b: {}}},
		"an earlier epoch is no release":          {before: leaving, notes: notes{a: at(4), b: {}}, want: leaving},
		"another lineage is no release":           {before: leaving, notes: notes{a: {Lineage: "K", Epoch: 9}, b: {}}, want: leaving},
		"a missing Lease is no release":           {before: leaving, notes: notes{b: {}}, want: leaving},
		"an acknowledged slot moves":              {before: leaving, notes: notes{a: at(5), b: {}}, want: grants{a: {Slots: one}, b: {Slots: two}}},
		"a revoked term's slots move":             {before: leaving, over: a, notes: notes{b: {}}, want: grants{b: {Slots: two}}},
		"a revoked term keeps its busy slots":     {before: leaving, over: a, busy: two, notes: notes{b: {}}, want: grants{a: {Leaving: two, LeavingSince: 8, Ended: true}, b: {}}},
		"and no others":                           {before: leaving, over: a, busy: one, notes: notes{b: {}}, want: grants{a: {Leaving: one, LeavingSince: 8, Ended: true}, b: {Slots: two}}},
		"a busy slot stays leaving":               {before: leaving, notes: notes{a: draining("L", 5, two), b: {}}, want: leaving},
		"a slot that is not busy moves":           {before: leaving, notes: notes{a: draining("L", 5, slots.NewSet(3)), b: {}}, want: grants{a: {Slots: one}, b: {Slots: two}}},
		"draining an earlier epoch is no release": {before: leaving, notes: notes{a: draining("L", 4, one), b: {}}, want: leaving},
		"nor is draining another lineage":         {before: leaving, notes: notes{a: draining("K", 9, one), b: {}}, want: leaving},
		"a new lineage waits for every member":    {closed: true, notes: notes{a: at(1), b: {Lineage: "K"}}},
		"a new lineage waits for the unknown":     {closed: true, incomplete: true, notes: notes{a: at(1)}},
		"a new lineage keeps busy slots back":     {closed: true, notes: notes{a: draining("L", 1, two), b: at(1)}, want: grants{a: {Slots: one, Leaving: two, LeavingSince: 8}, b: {}}},
		"a new lineage opens":                     {closed: true, notes: notes{a: at(1)}, want: grants{a: {Slots: one}}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, changed := plan(Assignment{Lineage: "L", Epoch: 7, Open: !test.closed, Grants: test.before}, facts{
				notes: test.notes, shares: map[string]slots.Set{"a": one, "b": two},
				over: func(term election.TermID) bool { return term == test.over }, complete: !test.incomplete, settled: !test.unsettled,
				busy:     func(election.TermID) slots.Set { return test.busy },
				lastNote: func(election.TermID) Note { return Note{} },
			})
			if !maps.Equal(got.Grants, test.want) || changed == maps.Equal(test.before, test.want) || changed != (got.Epoch == 8) {
				t.Errorf("got %s, changed %v", got.encode(), changed)
			}
		})
	}
}

// These are stored formats. Every later release must read them.
const (
	storedAssignment = `{"format":1,"checksum":"adb9836c66a9785e","assignment":{"lineage":"L","epoch":7,"open":true,"grants":{"a_10s_1":{"slots":"1,2","leaving":"1023","leavingSince":6}}}}`
	storedNote       = `{"format":1,"lineage":"L","epoch":7,"controllers":["rollout"],"namespaces":["shop"],"objects":{"Rollout":3}}`
)

func TestStoredFormats(t *testing.T) {
	a, err := Decode(storedAssignment)
	if want := (Grant{Slots: slots.NewSet(1, 2), Leaving: slots.NewSet(1023), LeavingSince: 6}); err != nil || a.Grants["a_10s_1"] != want || a.encode() != storedAssignment {
		t.Errorf("got %s, %v", a.encode(), err)
	}
	if note := NoteOf(election.Peer{Note: storedNote}); string(encode(note)) != storedNote {
		t.Errorf("got %+v", note)
	}
	for old, edit := range map[string]string{`"1,2"`: `"1,3"`, `"format":1`: `"format":2`, `}}}}`: ``} {
		if _, err := Decode(strings.Replace(storedAssignment, old, edit, 1)); err == nil {
			t.Errorf("an assignment with %s for %s was accepted", edit, old)
		}
	}
}
