package slots

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// A Set of slots is a comparable value.
type Set [Count / 64]uint64

// NewSet returns the set of the given slots.
func NewSet(slots ...int) (s Set) {
	for _, slot := range slots {
		s.Add(slot)
	}
	return s
}

// Full returns the set of all slots.
func Full() (s Set) {
	for i := range s {
		s[i] = ^uint64(0)
	}
	return s
}

// Add puts a slot into the set.
func (s *Set) Add(slot int) { s[slot/64] |= 1 << (slot % 64) }

// Has reports whether the slot is in the set.
func (s Set) Has(slot int) bool { return s[slot/64]&(1<<(slot%64)) != 0 }

// Empty reports whether the set has no slot.
func (s Set) Empty() bool { return s == Set{} }

// Len returns the number of slots.
func (s Set) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Union returns the slots in either set.
func (s Set) Union(other Set) Set {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Minus returns the slots that are not in other.
func (s Set) Minus(other Set) Set {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// Intersect returns the slots in both sets.
func (s Set) Intersect(other Set) Set { return s.Minus(s.Minus(other)) }

// All yields the slots in rising order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// String lists the slots with commas, as a label selector takes them.
func (s Set) String() string {
	var text []byte
	for slot := range s.All() {
		text = strconv.AppendInt(append(text, ','), int64(slot), 10)
	}
	return strings.TrimPrefix(string(text), ",")
}

// MarshalText writes the form of String.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the form of String.
func (s *Set) UnmarshalText(text []byte) error {
	*s = Set{}
	if len(text) == 0 {
		return nil
	}
	for label := range strings.SplitSeq(string(text), ",") {
		slot, ok := Parse(label)
		if !ok {
			return fmt.Errorf("%q is not a slot", label)
		}
		s.Add(slot)
	}
	return nil
}
