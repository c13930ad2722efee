package decide

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// conditionInherited names the drift that an upgrade or a takeover has revealed. It is also the record of that
// drift, since Argo CD's schema has no field for one, and so it must outlast a comparison that fails.
const conditionInherited v1alpha1.ConditionType = "InheritedDriftWarning"

const (
	// digestsFollow comes before a message's entries. The first is the takeover, and each other is the digest of an
	// object, a colon, and that of its drift.
	digestsFollow = " Digests: "
	// entriesPerMessage keeps a message from being cut short.
	entriesPerMessage = 200
)

// A takeover is the first comparison after an earlier release's.
type takeover struct {
	since time.Time
	// settled is the digest of the target, unless that was still to be synced.
	settled string
}

type inheritedDrift struct {
	key   apply.Key
	entry string
}

// encodeTakeover writes the record into conditions.
func encodeTakeover(inherited []inheritedDrift, at takeover) (conditions []v1alpha1.ApplicationCondition) {
	for part := range slices.Chunk(inherited, entriesPerMessage) {
		what := part[0].key.String()
		if len(part) > 1 {
			what += fmt.Sprintf(" and %d more", len(part)-1)
		}
		entries := []string{fmt.Sprintf("%d:%s", at.since.Unix(), at.settled)}
		for _, drift := range part {
			entries = append(entries, drift.entry)
		}
		conditions = append(conditions, v1alpha1.ApplicationCondition{
			Type: conditionInherited,
			Message: what + ": drift that the upgrade has revealed starts no automated sync before the next commit. Review the diff, and sync." +
				digestsFollow + strings.Join(entries, " "),
		})
	}
	return conditions
}

// decodeTakeover reads the record back. recorded holds the digest of each drift by that of its object.
func decodeTakeover(app *v1alpha1.Application) (recorded map[string]string, at takeover) {
	recorded = map[string]string{}
	for _, c := range app.Status.Conditions {
		if c.Type != conditionInherited {
			continue
		}
		_, entries, _ := strings.Cut(c.Message, digestsFollow)
		first, entries, _ := strings.Cut(entries, " ")
		since, settled, _ := strings.Cut(first, ":")
		seconds, _ := strconv.ParseInt(since, 10, 64)
		at = takeover{time.Unix(seconds, 0), settled}
		for entry := range strings.FieldsSeq(entries) {
			id, drift, _ := strings.Cut(entry, ":")
			recorded[id] = drift
		}
	}
	return recorded, at
}
