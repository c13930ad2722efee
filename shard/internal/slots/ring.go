package slots

import (
	"github.com/buraksezer/consistent"
	"github.com/cespare/xxhash/v2"
)

// Spread shares all slots among members of distinct names, by consistent hashing with
// bounded loads. Only the leader calls it, so its settings can change between releases.
func Spread(names []string) map[string]Set {
	shares := map[string]Set{}
	if len(names) == 0 {
		return shares
	}
	members := make([]consistent.Member, len(names))
	for i, name := range names {
		members[i] = member(name)
	}
	ring := consistent.New(members, consistent.Config{
		Hasher:         hasher{},
		PartitionCount: Count,
		// The library's defaults, 20 and 1.25, leave the busiest member 27% above the mean.
		ReplicationFactor: 200,
		Load:              1.05,
	})
	for slot := range Count {
		name := ring.GetPartitionOwner(slot).String()
		shares[name] = shares[name].Union(NewSet(slot))
	}
	return shares
}

type member string

func (m member) String() string { return string(m) }

type hasher struct{}

func (hasher) Sum64(data []byte) uint64 { return xxhash.Sum64(data) }
