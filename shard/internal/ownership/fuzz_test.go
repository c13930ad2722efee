package ownership

import (
	"reflect"
	"testing"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// FuzzStored checks that an edited assignment is either refused or means what it did, and that unreadable orders freeze.
func FuzzStored(f *testing.F) {
	original := Assignment{Lineage: "x", Epoch: 7, Open: true, Grants: map[election.TermID]Grant{"a_10s_1": {Slots: slots.NewSet(0, 5, 1023)}}}
	for _, seed := range []string{original.encode(), `{"format":1,"epoch":3,"working":["a"]}`, `{"frozen":["*"]}`, "0,5,1023", "null", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := Decode(text); err == nil && !reflect.DeepEqual(a, original) {
			t.Errorf("it passes the checksum, and reads as %+v", a)
		}
		if orders, err := DecodeOrders(text); err != nil && !orders.Freezes("any") {
			t.Error("damaged orders freeze nothing")
		}
		NoteOf(election.Peer{Note: text})
		var set, again slots.Set
		if set.UnmarshalText([]byte(text)) == nil && (again.UnmarshalText([]byte(set.String())) != nil || again != set) {
			t.Errorf("the slots %s do not read back", set)
		}
	})
}
