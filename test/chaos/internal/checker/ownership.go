package checker

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	slotCount       = 1024
	assignmentLease = "flotilla.assignment"
)

// A tenure lasts from the grant of a slot to its next grant.
type tenure struct {
	replica string
	granted time.Time
	// version is that of the assignment, or the highest possible if the log does not have it.
	version uint64
}

func slotOf(root string) int { return int(xxhash.Sum64String(root) % slotCount) }

func checkOwnership(requests []*request, report *Report) {
	tenures, lists := tenuresOf(requests), freshLists(requests)
	for _, r := range requests {
		if !r.byFleet || !r.isWrite() || r.root == "" || r.labelsOnly {
			continue
		}
		slot := slotOf(r.root)
		all := tenures[slot]
		next := sort.Search(len(all), func(i int) bool { return all[i].granted.After(r.received) })
		var current tenure
		if next > 0 {
			current = all[next-1]
		}
		report.judge(OneWriter, current.replica == r.user, r, "slot %d was last granted to %q", slot, current.replica)
		if current.replica != r.user || r.result == nil {
			continue
		}
		if next < len(all) {
			report.judge(Drained, r.version < all[next].version, r, "it landed after slot %d was granted to %s", slot, all[next].replica)
		}
		if r.result.Metadata.Labels[slotLabel] != "" {
			report.judge(FreshStart, lists.between(current.granted, r, slot), r, "it has not listed slot %d consistently since the grant", slot)
		}
	}
}

func tenuresOf(requests []*request) (tenures [slotCount][]tenure) {
	var before [slotCount]string
	for _, r := range assignments(requests) {
		holders, ok := holdersIn(cmp.Or(r.result, r.sent))
		if !ok {
			continue
		}
		for slot, term := range holders {
			if term != "" && term != before[slot] {
				t := tenure{granted: r.received, version: math.MaxUint64}
				if t.replica, _, _ = strings.Cut(term, "_"); r.result != nil {
					t.version = r.version
				}
				tenures[slot] = append(tenures[slot], t)
			}
		}
		before = holders
	}
	return tenures
}

// assignments returns the leaders' writes of the assignment that landed or may have, oldest first.
func assignments(requests []*request) []*request {
	requests = slices.DeleteFunc(slices.Clone(requests), func(r *request) bool { return r.name != assignmentLease })
	known := slices.DeleteFunc(changes(requests), func(r *request) bool { return r.result == nil || !r.byFleet && r.user != Witness })
	replaced := map[uint64]bool{}
	for _, r := range known {
		if r.sent != nil {
			replaced[r.sent.version()] = true
		}
	}
	for _, r := range requests {
		// Of the writes over one version, only one can land.
		if r.unanswered() && r.sent != nil && !replaced[r.sent.version()] {
			possible := *r
			possible.version = r.sent.version()
			known = append(known, &possible)
		}
	}
	slices.SortStableFunc(known, func(a, b *request) int { return cmp.Compare(a.version, b.version) })
	return known
}

func holdersIn(lease *object) (holders [slotCount]string, ok bool) {
	var record struct {
		Assignment struct {
			Grants map[string]struct{ Slots, Leaving string }
		}
	}
	if json.Unmarshal([]byte(lease.Metadata.Annotations["flotilla.dev/note"]), &record) != nil {
		return holders, false
	}
	for term, grant := range record.Assignment.Grants {
		for text := range strings.SplitSeq(grant.Slots+","+grant.Leaving, ",") {
			if slot, err := strconv.Atoi(text); err == nil {
				holders[slot] = term
			}
		}
	}
	return holders, true
}

// lists holds the consistent lists of slots, by replica and resource, oldest first.
type lists map[[2]string][]list

type list struct {
	received time.Time
	// namespace is empty for all.
	namespace, slots string
}

var slotSelector = regexp.MustCompile(slotLabel + ` in \(([\d,]+)\)`)

func freshLists(requests []*request) lists {
	all := lists{}
	for _, r := range requests {
		if match := slotSelector.FindStringSubmatch(r.query.Get("labelSelector")); match != nil && r.code == 200 && r.query.Get("resourceVersion") == "" {
			key := [2]string{r.user, r.resource}
			all[key] = append(all[key], list{r.received, r.namespace, "," + match[1] + ","})
		}
	}
	for _, some := range all {
		slices.SortFunc(some, func(a, b list) int { return a.received.Compare(b.received) })
	}
	return all
}

// between reports whether a write's sender listed its resource and slot between a time and the write.
func (l lists) between(since time.Time, write *request, slot int) bool {
	some := l[[2]string{write.user, write.resource}]
	first := sort.Search(len(some), func(i int) bool { return some[i].received.After(since) })
	return slices.ContainsFunc(some[first:], func(l list) bool {
		return l.received.Before(write.received) && (l.namespace == "" || l.namespace == write.namespace) &&
			strings.Contains(l.slots, ","+strconv.Itoa(slot)+",")
	})
}
