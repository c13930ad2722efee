package election

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// FleetLabel holds the fleet's name on each of its Leases, for tools that look for fleets.
// Members go by a Lease's name alone, so a lost label harms nothing.
const FleetLabel = "flotilla.dev/fleet"

const (
	// noteAnnotation holds what a member publishes, and the record and the orders on their Leases.
	noteAnnotation = "flotilla.dev/note"
	// endedAnnotation names a term that is known to have stopped writing. A blank
	// holder proves nothing, since anyone can edit a Lease.
	endedAnnotation = "flotilla.dev/ended"
	// endingAnnotation stands in for endedAnnotation while slow writes may still land, which format 1 would not wait for.
	endingAnnotation = "flotilla.dev/ending"
	// horizonAnnotation says when the holder's writes will have ended.
	horizonAnnotation = "flotilla.dev/horizon"
	// processAnnotation says in which container the holder runs.
	processAnnotation = "flotilla.dev/process"
)

// names derives the names of a fleet's Leases. A fleet's name has no dot, so fleets never collide.
type names string

func (n names) leader() string            { return string(n) + ".leader" }
func (n names) record() string            { return string(n) + ".assignment" }
func (n names) orders() string            { return string(n) + ".orders" }
func (n names) member(name string) string { return string(n) + ".member." + name }
func (n names) isMember(lease string) bool {
	return strings.HasPrefix(lease, n.member(""))
}

// successor returns a copy of the Lease to write over it, or a new Lease if there is none.
func (n names) successor(name string, current *coordinationv1.Lease) *coordinationv1.Lease {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if current != nil {
		lease = current.DeepCopy()
	}
	metav1.SetMetaDataLabel(&lease.ObjectMeta, FleetLabel, string(n))
	return lease
}

// A TermID names one term of one member, as "name_duration_random". The duration is the longest
// horizon that it may ever publish, because a term must be waited out even when its Lease is gone.
type TermID string

func newTermID(name string, duration time.Duration) TermID {
	return TermID(fmt.Sprintf("%s_%s_%s", name, duration, strings.ToLower(rand.Text()[:10])))
}

// Name returns the member's stable name.
func (id TermID) Name() string {
	name, _, _ := strings.Cut(string(id), "_")
	return name
}

// duration is zero for an identity that no member made, and under which none writes.
func (id TermID) duration() time.Duration {
	parts := strings.Split(string(id), "_")
	if len(parts) != 3 {
		return 0
	}
	duration, _ := time.ParseDuration(parts[1])
	return duration
}

func holder(lease *coordinationv1.Lease) TermID {
	if lease == nil {
		return ""
	}
	return TermID(ptr.Deref(lease.Spec.HolderIdentity, ""))
}

func note(lease *coordinationv1.Lease) string {
	if lease == nil {
		return ""
	}
	return lease.Annotations[noteAnnotation]
}

// A termEnding is a term that can start no more writes, with the slow ones that it has under way.
type termEnding struct {
	Term TermID     `json:"term"`
	Slow slowWrites `json:"slow"`
}

// vacated returns the Lease without its holder, attesting that the holder has stopped writing, but for the slow writes.
func vacated(lease *coordinationv1.Lease, slow slowWrites) *coordinationv1.Lease {
	next := lease.DeepCopy()
	next.Spec.HolderIdentity = nil
	for _, key := range []string{noteAnnotation, processAnnotation, horizonAnnotation, endingAnnotation} {
		delete(next.Annotations, key)
	}
	termEnding{holder(lease), slow}.attest(next)
	return next
}

func (e termEnding) attest(lease *coordinationv1.Lease) {
	if len(e.Slow.Shares) == 0 {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, endedAnnotation, string(e.Term))
	} else {
		annotate(lease, endingAnnotation, e)
	}
}

func annotate[T horizon | termEnding](lease *coordinationv1.Lease, key string, value T) {
	text, _ := json.Marshal(value) // These types always encode.
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, key, string(text))
}
