package decide

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// A replicaSet is a ReplicaSet as it is to become. It shares all but its annotations with observed, so other parts are
// replaced and never edited.
type replicaSet struct {
	*appsv1.ReplicaSet
	// observed is nil if the ReplicaSet is still to be created.
	observed        *appsv1.ReplicaSet
	hash            string
	available       int32
	templateChanged bool
	// pods are known only while [Observed.NeedsPods].
	pods []*corev1.Pod
	// extra is the pod that a restart adds. It is no part of size, and extraBefore none of sizeBefore.
	extra, extraBefore int32
}

func newReplicaSet(rs *appsv1.ReplicaSet) *replicaSet {
	next := *rs
	next.Annotations = make(map[string]string, len(rs.Annotations))
	maps.Copy(next.Annotations, rs.Annotations)
	s := &replicaSet{ReplicaSet: &next, observed: rs, hash: rs.Labels[v1alpha1.LabelPodTemplateHash], available: rs.Status.AvailableReplicas}
	if s.size() > 0 && number(s.Annotations[annotationRestartSurge]) == int64(s.size()) {
		s.extraBefore = 1
		s.resize(s.size() - 1)
	}
	delete(s.Annotations, annotationRestartSurge)
	return s
}

func (s *replicaSet) size() int32 { return ptr.Deref(s.Spec.Replicas, 1) }

func (s *replicaSet) sizeBefore() int32 {
	if s.observed == nil {
		return 0
	}
	return ptr.Deref(s.observed.Spec.Replicas, 1) - s.extraBefore
}

func (s *replicaSet) resize(n int32) { s.Spec.Replicas = &n }

// keep sizes a ReplicaSet that is in use, and calls off its scale-down.
func (s *replicaSet) keep(n int32) {
	s.resize(n)
	delete(s.Annotations, v1alpha1.AnnotationScaleDownDeadline)
}

// serving counts the available pods that are going to stay.
func (s *replicaSet) serving() int32 { return min(s.available, s.size()) }

// fresh reports whether the ReplicaSet's status has caught up with the spec that it had when it was observed.
func (s *replicaSet) fresh() bool { return s.Status.ObservedGeneration >= s.Generation }

// has reports whether the ReplicaSet runs n pods, all available.
func (s *replicaSet) has(n int32) bool {
	return s.fresh() && s.size() == n && s.sizeBefore() == n && s.available >= n
}

func (s *replicaSet) revision() int64 { return number(s.Annotations[v1alpha1.AnnotationRevision]) }

func (s *replicaSet) promotion() int64 { return number(s.Annotations[annotationPromotion]) }

func (s *replicaSet) aborted() bool { return s.Annotations[annotationAborted] != "" }

func (s *replicaSet) deadline() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s.Annotations[v1alpha1.AnnotationScaleDownDeadline])
	return t, err == nil
}

// compareAge orders by creation. The first revision of each tells that better than timestamps, which a restore changes.
func compareAge(a, b *replicaSet) int {
	first := func(s *replicaSet) int64 {
		earliest, _, _ := strings.Cut(s.Annotations[v1alpha1.AnnotationRevisionHistory], ",")
		return cmp.Or(number(earliest), s.revision())
	}
	if a.observed == nil || b.observed == nil {
		return cmp.Compare(first(a), first(b))
	}
	return cmp.Or(cmp.Compare(first(a), first(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
}

func number(text string) int64 {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseInt(text, 10, 64) // a damaged number counts as zero
	return n
}

// replicaSets are all of a Rollout's, oldest first.
type replicaSets []*replicaSet

func loadReplicaSets(o Observed) (sets replicaSets, current *replicaSet) {
	for _, rs := range o.ReplicaSets {
		s := newReplicaSet(rs)
		for i := range o.Pods {
			if pod := &o.Pods[i]; pod.DeletionTimestamp == nil && metav1.IsControlledBy(pod, rs) {
				s.pods = append(s.pods, pod)
			}
		}
		if rs == o.Current {
			current = s
		}
		sets = append(sets, s)
	}
	slices.SortFunc(sets, compareAge)
	return sets, current
}

func (sets replicaSets) find(hash string) *replicaSet {
	if i := slices.IndexFunc(sets, func(s *replicaSet) bool { return s.hash == hash }); i >= 0 {
		return sets[i]
	}
	return nil
}

func (sets replicaSets) sum(count func(*replicaSet) int32) (n int32) {
	for _, s := range sets {
		n += count(s)
	}
	return n
}

func (sets replicaSets) allFresh() bool {
	return !slices.ContainsFunc(sets, func(s *replicaSet) bool { return !s.fresh() })
}

func (sets replicaSets) resized() bool {
	return slices.ContainsFunc(sets, func(s *replicaSet) bool { return s.size() != s.sizeBefore() })
}
