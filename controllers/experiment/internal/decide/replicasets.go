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
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// replicaSets holds each template's ReplicaSet, and the surplus ones that belong to none.
type replicaSets struct {
	*decision
	sets    map[string]*appsv1.ReplicaSet
	surplus []*appsv1.ReplicaSet
	// changed are those that this plan creates or patches before the status.
	changed []*appsv1.ReplicaSet
}

// claimReplicaSets gives each template its ReplicaSet, and with release lets go of those that their template does not select.
func claimReplicaSets(d *decision, release bool) *replicaSets {
	r := &replicaSets{decision: d, sets: map[string]*appsv1.ReplicaSet{}}
	for _, rs := range d.ReplicaSets {
		switch template := d.template(rs.Annotations[v1alpha1.AnnotationExperimentTemplateName]); {
		case rs.DeletionTimestamp != nil:
		case template != nil && release && !selects(template.Selector, rs):
			r.release(rs)
		case template == nil || r.sets[template.Name] != nil:
			r.surplus = append(r.surplus, rs)
		default:
			r.sets[template.Name] = rs
		}
	}
	return r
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
func (r *replicaSets) release(rs *appsv1.ReplicaSet) {
	released := rs.DeepCopy()
	released.OwnerReferences = slices.DeleteFunc(released.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == r.Experiment.UID })
	if selects(rs.Spec.Selector, rs) {
		released.Spec.Replicas = new(int32)
	}
	r.Add(plan.Action{
		Change: plan.Patch{From: rs, To: released}, Reason: "its template's selector no longer matches it", BeforeStatus: true,
		Event: plan.Event{Reason: "ReplicaSetReleased", Message: "Released ReplicaSet " + rs.Name},
	})
}

// ensureReplicaSet returns a template's ReplicaSet, which it creates, adopts or scales.
func (r *replicaSets) ensureReplicaSet(template v1alpha1.TemplateSpec, status *v1alpha1.TemplateStatus, want int32) *appsv1.ReplicaSet {
	rs := r.sets[template.Name]
	for rs == nil {
		fresh := r.newReplicaSet(template, status.CollisionCount, want)
		switch namesake := named[*appsv1.ReplicaSet](r.Namesakes, fresh.Name); {
		case namesake == nil:
			create := creation(fresh, fmt.Sprintf("template %q has no ReplicaSet", template.Name))
			create.Event = plan.Event{Reason: v1alpha1.ReasonNewReplicaSetCreated, Message: fmt.Sprintf("Created ReplicaSet %s with size %d", fresh.Name, want)}
			r.Add(create)
			r.sets[template.Name], r.changed, status.LastTransitionTime = fresh, append(r.changed, fresh), r.stamp()
			return fresh
		case r.adoptable(namesake, fresh):
			rs = namesake
		default:
			status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
		}
	}

	kept, orphan := rs.DeepCopy(), metav1.GetControllerOfNoCopy(rs) == nil
	kept.Spec.Replicas, kept.Annotations = &want, labels.Merge(kept.Annotations, r.origin(template.Name))
	delete(kept.Annotations, v1alpha1.AnnotationScaleDownDeadline)
	patch := plan.Action{Change: plan.Patch{From: rs, To: kept}, Reason: fmt.Sprintf("it runs the %d pods of template %q", want, template.Name), BeforeStatus: true}
	if size(rs) != want && !orphan {
		patch.Event, status.LastTransitionTime = scaled(rs, want), r.stamp()
	}
	if size(rs) != want || !maps.Equal(rs.Annotations, kept.Annotations) {
		r.Add(patch)
		r.changed = append(r.changed, kept)
	}
	if orphan { // after the patch, as a child that does not name its template would be surplus
		r.Add(plan.Action{
			Change: plan.Adopt{Object: kept}, Reason: fmt.Sprintf("it has no controller, and runs the pods of template %q", template.Name), BeforeStatus: true,
			Event: plan.Event{Reason: "ReplicaSetAdopted", Message: "Adopted ReplicaSet " + rs.Name},
		})
		r.changed = append(r.changed, kept)
	}
	r.sets[template.Name] = kept
	return kept
}

// adoptable reports a ReplicaSet that no one else controls, and that runs the pods that a fresh one would.
func (r *replicaSets) adoptable(rs, fresh *appsv1.ReplicaSet) bool {
	owner, hash := metav1.GetControllerOfNoCopy(rs), rs.Labels[v1alpha1.LabelPodTemplateHash]
	const key = v1alpha1.AnnotationExperimentTemplateName
	free := owner == nil || owner.UID == r.Experiment.UID && rs.Annotations[key] == fresh.Annotations[key]
	return free && rs.DeletionTimestamp == nil && hash != "" && selects(fresh.Spec.Selector, rs) &&
		(hash == fresh.Labels[v1alpha1.LabelPodTemplateHash] || equality.Semantic.DeepDerivative(fresh.Spec.Template.Spec, rs.Spec.Template.Spec))
}

func (r *replicaSets) newReplicaSet(template v1alpha1.TemplateSpec, collisions *int32, size int32) *appsv1.ReplicaSet {
	name := r.Experiment.Name + "-" + template.Name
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

	rs := &appsv1.ReplicaSet{ObjectMeta: r.child(name), Spec: appsv1.ReplicaSetSpec{
		Replicas: &size, MinReadySeconds: template.MinReadySeconds, Selector: selector, Template: *pods,
	}}
	rs.Labels, rs.Annotations = maps.Clone(pods.Labels), r.origin(template.Name)
	return rs
}

func (r *replicaSets) origin(template string) map[string]string {
	return map[string]string{v1alpha1.AnnotationExperimentName: r.Experiment.Name, v1alpha1.AnnotationExperimentTemplateName: template}
}

// scaleDown empties a ReplicaSet after the delay. The deadline is kept on it, so a handover does not move it.
func (r *replicaSets) scaleDown(rs *appsv1.ReplicaSet) {
	// One that this plan has only just changed is scaled down by the next, which that change starts.
	if size(rs) == 0 || slices.Contains(r.changed, rs) {
		return
	}
	delay, retired := analysisrun.ScaleDownDelay(r.spec), rs.DeepCopy()
	switch deadline, err := time.Parse(time.RFC3339, rs.Annotations[v1alpha1.AnnotationScaleDownDeadline]); {
	case delay > 0 && err != nil:
		metav1.SetMetaDataAnnotation(&retired.ObjectMeta, v1alpha1.AnnotationScaleDownDeadline, r.now.Add(delay).UTC().Format(time.RFC3339))
		r.After(plan.Patch{From: rs, To: retired}, "it no longer takes part, so scaleDownDelaySeconds begins")
	case delay <= 0 || r.Reached(deadline, r.now):
		retired.Spec.Replicas = new(int32)
		r.Add(plan.Action{Change: plan.Patch{From: rs, To: retired}, Reason: "it no longer takes part, and scaleDownDelaySeconds is over", Event: scaled(rs, 0)})
		return
	}
	if r.Status.Phase.Completed() {
		r.WaitFor("ScaleDownDelay", "scaleDownDelaySeconds to pass")
	}
}

func size(rs *appsv1.ReplicaSet) int32 { return ptr.Deref(rs.Spec.Replicas, 1) }

func scaled(rs *appsv1.ReplicaSet, to int32) plan.Event {
	direction := "up"
	if to < size(rs) {
		direction = "down"
	}
	return plan.Event{Reason: v1alpha1.ReasonScalingReplicaSet, Message: fmt.Sprintf("Scaled %s ReplicaSet %s from %d to %d", direction, rs.Name, size(rs), to)}
}
