package decide

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
)

// annotationStaleMetadata holds, on a ReplicaSet, the ephemeral metadata that its pods may still carry from an earlier
// role. Pods are listed only while it is there.
const annotationStaleMetadata = "flotilla.dev/stale-pod-metadata"

// restartRecheck is how soon an eviction that a disruption budget refused is tried again.
const restartRecheck = 30 * time.Second

// RestartDue reports whether restartAt has come and is not yet carried out.
func RestartDue(ro *v1alpha1.Rollout, now time.Time) bool {
	return restartPending(&ro.Spec, &ro.Status) && !ro.Spec.RestartAt.After(now)
}

func restartPending(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) bool {
	return spec.RestartAt != nil && !spec.RestartAt.Equal(status.RestartedAt)
}

// restart evicts the pods that are older than restartAt, a few at a time and the stable ones first.
func (p *pass) restart() {
	if !restartPending(p.spec, &p.Status) || !p.reached(p.spec.RestartAt.Time) {
		return
	}
	order := slices.Concat(slices.Compact([]*set{p.stable, p.current}), p.old())
	pods := map[*set][]*corev1.Pod{}
	for _, s := range order {
		var available int32
		for i := range p.Pods {
			if pod := &p.Pods[i]; pod.DeletionTimestamp == nil && metav1.IsControlledBy(pod, s) {
				pods[s] = append(pods[s], pod)
				if since, ok := readySince(pod); ok && p.reached(since.Add(seconds(&p.spec.MinReadySeconds, 0))) {
					available++
				}
			}
		}
		s.available = min(s.available, available) // a ReplicaSet's status lags behind evictions
	}

	_, unavailable := p.limits()
	budget := max(unavailable, 1) - max(p.replicas, sum(p.sets, (*set).size)) + sum(p.sets, (*set).serving)
	left := false
	for _, s := range order {
		for _, pod := range pods[s] {
			if !pod.CreationTimestamp.Before(p.spec.RestartAt) {
				continue
			}
			left = true
			if _, ready := readySince(pod); !ready {
				p.doQuietly(Evict{Pod: pod})
			} else if budget > 0 {
				p.doQuietly(Evict{Pod: pod})
				budget--
				s.available = max(s.available-1, 0)
			}
		}
	}
	if left {
		p.reached(p.now.Add(restartRecheck))
	} else {
		p.Status.RestartedAt = p.spec.RestartAt
	}
}

func readySince(pod *corev1.Pod) (time.Time, bool) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time, c.Status == corev1.ConditionTrue
		}
	}
	return time.Time{}, false
}

// dressPods gives each ReplicaSet the ephemeral metadata of its role.
func (p *pass) dressPods() {
	var current, stable *v1alpha1.PodTemplateMetadata
	if strategy := p.spec.Strategy; strategy.Canary != nil {
		current, stable = strategy.Canary.CanaryMetadata, strategy.Canary.StableMetadata
	} else {
		current, stable = strategy.BlueGreen.PreviewMetadata, strategy.BlueGreen.ActiveMetadata
	}
	for _, s := range p.sets {
		var want *v1alpha1.PodTemplateMetadata
		switch s {
		case p.stable:
			want = stable
		case p.current:
			want = current
		}
		p.dress(s, ptr.Deref(want, v1alpha1.PodTemplateMetadata{}))
	}
}

// dress changes the template first. The running pods follow in a later pass, when no more can be made from the old one.
func (p *pass) dress(s *set, want v1alpha1.PodTemplateMetadata) {
	have := revision.Ephemeral(s.ReplicaSet)
	text, pending := s.Annotations[annotationStaleMetadata]
	stale := revision.DecodeMetadata(text)
	if maps.Equal(have.Labels, want.Labels) && maps.Equal(have.Annotations, want.Annotations) {
		if pending && s.fresh() {
			if s.size() > 0 {
				p.doQuietly(RelabelPods{ReplicaSet: s.was, From: stale, To: want})
			}
			delete(s.Annotations, annotationStaleMetadata)
		}
		return
	}

	revision.Relabel(&s.Spec.Template.ObjectMeta, have, want)
	s.retemplate = true
	s.Annotations[v1alpha1.AnnotationEphemeralMetadata] = revision.EncodeMetadata(want)
	if len(want.Labels)+len(want.Annotations) == 0 {
		delete(s.Annotations, v1alpha1.AnnotationEphemeralMetadata)
	}
	if s.sizeBefore() > 0 && s.size() > 0 {
		s.Annotations[annotationStaleMetadata] = revision.EncodeMetadata(v1alpha1.PodTemplateMetadata{
			Labels: labels.Merge(stale.Labels, have.Labels), Annotations: labels.Merge(stale.Annotations, have.Annotations),
		})
	}
}
