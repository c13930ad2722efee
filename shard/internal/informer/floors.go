package informer

import "github.com/flotilla-dev/flotilla/shard/internal/slots"

// floors holds the versions up to which slots are known, where that is beyond a watch's cursor.
type floors []floor

type floor struct {
	slots   slots.Set
	version uint64
}

func (fs floors) of(slot int) (version uint64) {
	for _, f := range fs {
		if f.slots.Has(slot) {
			version = max(version, f.version)
		}
	}
	return version
}

// after returns the floors once a list has joined a watch that has got as far as watched.
func (fs floors) after(watched, listed floor) floors {
	next := floors{watched, listed}
	for _, f := range fs {
		if f.slots = f.slots.Intersect(watched.slots); !f.slots.Empty() && f.version > watched.version {
			next = append(next, f)
		}
	}
	return next
}
