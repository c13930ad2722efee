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
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

const defaultScaleDownDelay = 30

// set is a ReplicaSet as it is to become. It shares all but its annotations with was, so other parts are replaced and
// never edited.
type set struct {
	*appsv1.ReplicaSet
	// was is nil if the ReplicaSet is still to be created.
	was        *appsv1.ReplicaSet
	hash       string
	available  int32
	retemplate bool
	// extra is the pod that a restart adds. It is no part of size, and extraBefore none of sizeBefore.
	extra, extraBefore int32
}

func newSet(rs *appsv1.ReplicaSet) *set {
	draft := *rs
	draft.Annotations = make(map[string]string, len(rs.Annotations))
	maps.Copy(draft.Annotations, rs.Annotations)
	s := &set{ReplicaSet: &draft, was: rs, hash: rs.Labels[v1alpha1.LabelPodTemplateHash], available: rs.Status.AvailableReplicas}
	if s.size() > 0 && number(s.Annotations[annotationRestartSurge]) == int64(s.size()) {
		s.extraBefore = 1
		s.resize(s.size() - 1)
	}
	delete(s.Annotations, annotationRestartSurge)
	return s
}

func (s *set) size() int32 { return ptr.Deref(s.Spec.Replicas, 1) }

func (s *set) sizeBefore() int32 {
	if s.was == nil {
		return 0
	}
	return ptr.Deref(s.was.Spec.Replicas, 1) - s.extraBefore
}

func (s *set) resize(n int32) { s.Spec.Replicas = &n }

// serving counts the available pods that are going to stay.
func (s *set) serving() int32 { return min(s.available, s.size()) }

// fresh reports whether the ReplicaSet's status has caught up with the spec that it had when this pass began.
func (s *set) fresh() bool { return s.Status.ObservedGeneration >= s.Generation }

// has reports whether the ReplicaSet runs n pods, all available.
func (s *set) has(n int32) bool {
	return s.fresh() && s.size() == n && s.sizeBefore() == n && s.available >= n
}

func (s *set) revision() int64 { return number(s.Annotations[v1alpha1.AnnotationRevision]) }

func (s *set) deadline() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s.Annotations[v1alpha1.AnnotationScaleDownDeadline])
	return t, err == nil
}

// compareAge orders by creation. The first revision of each tells that better than timestamps, which a restore changes.
func compareAge(a, b *set) int {
	first := func(s *set) int64 {
		earliest, _, _ := strings.Cut(s.Annotations[v1alpha1.AnnotationRevisionHistory], ",")
		return cmp.Or(number(earliest), s.revision())
	}
	if a.was == nil || b.was == nil {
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

func (p *pass) load() {
	for _, rs := range p.ReplicaSets {
		s := newSet(rs)
		if rs == p.Current {
			p.current = s
		}
		p.sets = append(p.sets, s)
	}
	slices.SortFunc(p.sets, compareAge)
	p.selected = make(map[string]string, len(p.Services))
	for name, service := range p.Services {
		p.selected[name] = service.Spec.Selector[v1alpha1.LabelPodTemplateHash]
	}
}

func (p *pass) find(hash string) *set {
	if i := slices.IndexFunc(p.sets, func(s *set) bool { return s.hash == hash }); i >= 0 {
		return p.sets[i]
	}
	return nil
}

// old returns the ReplicaSets that are neither current nor stable, oldest first.
func (p *pass) old() []*set {
	return slices.DeleteFunc(slices.Clone(p.sets), func(s *set) bool { return s == p.current || s == p.stable })
}

func sum(sets []*set, count func(*set) int32) (n int32) {
	for _, s := range sets {
		n += count(s)
	}
	return n
}

func (p *pass) allFresh() bool {
	return !slices.ContainsFunc(p.sets, func(s *set) bool { return !s.fresh() })
}

func (p *pass) resized() bool {
	return slices.ContainsFunc(p.sets, func(s *set) bool { return s.size() != s.sizeBefore() })
}

// claimCurrent gives the current ReplicaSet the highest revision, and what it takes from the Rollout.
func (p *pass) claimCurrent() {
	var highest int64
	for _, s := range p.sets {
		if s != p.current {
			highest = max(highest, s.revision())
		}
	}
	annotations := p.current.Annotations
	if had := p.current.revision(); had <= highest {
		if had > 0 {
			history := annotations[v1alpha1.AnnotationRevisionHistory] + "," + strconv.FormatInt(had, 10)
			annotations[v1alpha1.AnnotationRevisionHistory] = strings.TrimPrefix(history, ",")
		}
		annotations[v1alpha1.AnnotationRevision] = strconv.FormatInt(highest+1, 10)
	}
	for key, value := range p.Rollout.Annotations {
		if passedOn(key) {
			annotations[key] = value
		}
	}
	annotations[revision.AnnotationFingerprint] = p.Hashes.Fingerprint
	if delete(annotations, rolloutspec.AnnotationWrittenTemplate); len(p.Hashes.Template) <= maxRecord {
		annotations[rolloutspec.AnnotationWrittenTemplate] = p.Hashes.Template
	}
	p.current.Spec.MinReadySeconds = p.spec.MinReadySeconds
}

// passedOn reports whether an annotation of the Rollout is copied to its current ReplicaSet.
func passedOn(key string) bool {
	return key != corev1.LastAppliedConfigAnnotation && key != "notified.notifications.argoproj.io" &&
		key != v1alpha1.AnnotationScaleDownDeadline &&
		!strings.HasPrefix(key, "rollout.argoproj.io/") && !strings.HasPrefix(key, "flotilla.dev/")
}

func (p *pass) repelStable() {
	var rule *v1alpha1.AntiAffinity
	if strategy := p.spec.Strategy; strategy.Canary != nil {
		rule = strategy.Canary.AntiAffinity
	} else {
		rule = strategy.BlueGreen.AntiAffinity
	}
	if rule == nil || p.stable == nil || p.promoted() {
		return
	}
	if want := revision.Repel(p.Rollout, rule, p.stable.hash); !equality.Semantic.DeepEqual(want, p.current.Spec.Template.Spec.Affinity) {
		p.current.Spec.Template.Spec.Affinity, p.current.retemplate = want, true
	}
}

// keep sizes a ReplicaSet that is in use, and calls off its scale-down.
func (s *set) keep(n int32) {
	s.resize(n)
	delete(s.Annotations, v1alpha1.AnnotationScaleDownDeadline)
}

// retire empties a ReplicaSet once the delay has run, which starts with the first call.
func (p *pass) retire(s *set, delay time.Duration) {
	deadline, started := s.deadline()
	if !started {
		deadline = p.stamp().Add(delay)
		s.Annotations[v1alpha1.AnnotationScaleDownDeadline] = deadline.UTC().Format(time.RFC3339)
	}
	if s.size() == 0 || p.reached(deadline) {
		s.keep(0)
	}
}

// retireOld lets the newest limit of the given ReplicaSets wait out the delay, and empties the others.
func (p *pass) retireOld(sets []*set, delay time.Duration, limit *int32) {
	slices.SortFunc(sets, func(a, b *set) int { return cmp.Compare(b.revision(), a.revision()) })
	for i, s := range sets {
		if limit != nil && i >= int(*limit) {
			s.keep(0)
		} else {
			p.retire(s, delay)
		}
	}
}

// writeSets turns the drafts into one write each.
func (p *pass) writeSets() {
	for _, s := range p.sets {
		if (s == p.current || s == p.stable) && (!p.rescalePending || s.was == nil) {
			s.Annotations[v1alpha1.AnnotationDesiredReplicas] = strconv.Itoa(int(p.replicas))
		}
		var action Action
		from, to, final := s.sizeBefore()+s.extraBefore, s.size()+s.extra, s.ReplicaSet
		if s.extra > 0 {
			s.Annotations[annotationRestartSurge] = strconv.Itoa(int(to))
			final = new(*s.ReplicaSet)
			final.Spec.Replicas = new(to)
		}
		if s.was != nil && (from != to || s.retemplate || s.Spec.MinReadySeconds != s.was.Spec.MinReadySeconds ||
			!maps.Equal(s.Annotations, s.was.Annotations)) {
			action = UpdateReplicaSet{From: s.was, To: final, GrowsStable: to > from && s == p.stable && s.hash == p.was.StableRS}
		}
		direction := "up"
		if to < from {
			direction = "down"
		}
		if from != to {
			p.do(action, v1alpha1.ReasonScalingReplicaSet, "Scaled %s ReplicaSet %s (revision %d) from %d to %d",
				direction, s.Name, s.revision(), from, to)
		} else if action != nil {
			p.doQuietly(action)
		}
	}
}
