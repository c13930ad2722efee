package decide

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// claimSets gives each template its ReplicaSet, and with release lets go of those that their template does not select.
func (p *pass) claimSets(release bool) {
	p.sets = map[string]*appsv1.ReplicaSet{}
	for _, rs := range p.ReplicaSets {
		switch template := p.template(rs.Annotations[v1alpha1.AnnotationExperimentTemplateName]); {
		case rs.DeletionTimestamp != nil:
		case template != nil && release && !selects(template.Selector, rs):
			p.release(rs)
		case template == nil || p.sets[template.Name] != nil:
			p.spare = append(p.spare, rs)
		default:
			p.sets[template.Name] = rs
		}
	}
}

// selects leaves out the hash, which a Rollout copies into the selector from its own ReplicaSet.
func selects(selector *metav1.LabelSelector, rs *appsv1.ReplicaSet) bool {
	selector = selector.DeepCopy()
	if selector != nil {
		delete(selector.MatchLabels, v1alpha1.LabelPodTemplateHash)
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(rs.Labels))
}

// release leaves the pods of a ReplicaSet that someone has relabelled. If it was the spec that changed, nobody wants them.
func (p *pass) release(rs *appsv1.ReplicaSet) {
	released := rs.DeepCopy()
	released.OwnerReferences = slices.DeleteFunc(released.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == p.Experiment.UID })
	if selects(rs.Spec.Selector, rs) {
		released.Spec.Replicas = new(int32)
	}
	p.Early = append(p.Early, Step{From: rs, To: released, Event: events.Event{Reason: "ReplicaSetReleased", Message: "Released ReplicaSet " + rs.Name}})
}

// ensureSet returns a template's ReplicaSet, which it creates, adopts or scales.
func (p *pass) ensureSet(template v1alpha1.TemplateSpec, status *v1alpha1.TemplateStatus, want int32) *appsv1.ReplicaSet {
	rs := p.sets[template.Name]
	for rs == nil {
		fresh := p.newSet(template, status.CollisionCount, want)
		switch namesake := named[*appsv1.ReplicaSet](p.Namesakes, fresh.Name); {
		case namesake == nil:
			p.Early = append(p.Early, Step{To: fresh, Part: Part{Template: template.Name}, Event: events.Event{
				Reason: v1alpha1.ReasonNewReplicaSetCreated, Message: fmt.Sprintf("Created ReplicaSet %s with size %d", fresh.Name, want),
			}})
			p.sets[template.Name], status.LastTransitionTime = fresh, p.stamp()
			return fresh
		case p.adoptable(namesake, fresh):
			rs = namesake
		default:
			status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
		}
	}

	step, kept := Step{From: rs}, rs.DeepCopy()
	kept.Spec.Replicas, kept.Annotations = &want, labels.Merge(kept.Annotations, p.origin(template.Name))
	delete(kept.Annotations, v1alpha1.AnnotationScaleDownDeadline)
	switch {
	case metav1.GetControllerOfNoCopy(rs) == nil:
		kept.OwnerReferences = append(kept.OwnerReferences, p.child("").OwnerReferences...)
		step.Event = events.Event{Reason: "ReplicaSetAdopted", Message: "Adopted ReplicaSet " + rs.Name}
	case size(rs) != want:
		step.Event, status.LastTransitionTime = scaled(rs, want), p.stamp()
	}
	if step.To = kept; step.Event.Reason != "" || !maps.Equal(rs.Annotations, kept.Annotations) {
		p.Early = append(p.Early, step)
	}
	p.sets[template.Name] = kept
	return kept
}

// adoptable reports a ReplicaSet that no one else controls, and that runs the pods that a fresh one would.
func (p *pass) adoptable(rs, fresh *appsv1.ReplicaSet) bool {
	owner, hash := metav1.GetControllerOfNoCopy(rs), rs.Labels[v1alpha1.LabelPodTemplateHash]
	const key = v1alpha1.AnnotationExperimentTemplateName
	free := owner == nil || owner.UID == p.Experiment.UID && rs.Annotations[key] == fresh.Annotations[key]
	return free && rs.DeletionTimestamp == nil && hash != "" && selects(fresh.Spec.Selector, rs) &&
		(hash == fresh.Labels[v1alpha1.LabelPodTemplateHash] || equality.Semantic.DeepDerivative(fresh.Spec.Template.Spec, rs.Spec.Template.Spec))
}

func (p *pass) newSet(template v1alpha1.TemplateSpec, collisions *int32, size int32) *appsv1.ReplicaSet {
	name := p.Experiment.Name + "-" + template.Name
	if n := ptr.Deref(collisions, 0); n > 0 {
		name = fmt.Sprintf("%s-%d", name, n)
	}
	pods, selector := template.Template.DeepCopy(), template.Selector.DeepCopy()
	// With the name in the hash, these pods are never selected with a Rollout's, or with those of an equal template.
	data, _ := json.Marshal(pods) // API types always encode
	digest := fnv.New32a()
	digest.Write(append(data, name...))
	identity := labels.Set{v1alpha1.LabelPodTemplateHash: rand.SafeEncodeString(strconv.FormatUint(uint64(digest.Sum32()), 10))}
	pods.Labels, selector.MatchLabels = labels.Merge(pods.Labels, identity), labels.Merge(selector.MatchLabels, identity)

	rs := &appsv1.ReplicaSet{ObjectMeta: p.child(name), Spec: appsv1.ReplicaSetSpec{
		Replicas: &size, MinReadySeconds: template.MinReadySeconds, Selector: selector, Template: *pods,
	}}
	rs.Labels, rs.Annotations = maps.Clone(pods.Labels), p.origin(template.Name)
	return rs
}

func (p *pass) origin(template string) map[string]string {
	return map[string]string{v1alpha1.AnnotationExperimentName: p.Experiment.Name, v1alpha1.AnnotationExperimentTemplateName: template}
}

// retireSet empties a ReplicaSet after the delay. The deadline is kept on it, so a handover does not move it.
func (p *pass) retireSet(rs *appsv1.ReplicaSet) {
	// One that this pass has only just changed is retired by the next, which that change starts.
	if size(rs) == 0 || slices.ContainsFunc(p.Early, func(step Step) bool { return step.To == rs }) {
		return
	}
	delay, retired := analysisrun.ScaleDownDelay(p.spec), rs.DeepCopy()
	switch deadline, err := time.Parse(time.RFC3339, rs.Annotations[v1alpha1.AnnotationScaleDownDeadline]); {
	case delay > 0 && err != nil:
		metav1.SetMetaDataAnnotation(&retired.ObjectMeta, v1alpha1.AnnotationScaleDownDeadline, p.now.Add(delay).UTC().Format(time.RFC3339))
		p.Late = append(p.Late, Step{From: rs, To: retired})
	case delay <= 0 || alarm.Reached(&p.Again, deadline, p.now):
		retired.Spec.Replicas = new(int32)
		p.Late = append(p.Late, Step{From: rs, To: retired, Event: scaled(rs, 0)})
	}
}

func size(rs *appsv1.ReplicaSet) int32 { return ptr.Deref(rs.Spec.Replicas, 1) }

func scaled(rs *appsv1.ReplicaSet, to int32) events.Event {
	direction := "up"
	if to < size(rs) {
		direction = "down"
	}
	return events.Event{Reason: v1alpha1.ReasonScalingReplicaSet, Message: fmt.Sprintf("Scaled %s ReplicaSet %s from %d to %d", direction, rs.Name, size(rs), to)}
}
