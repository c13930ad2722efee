package decide

import (
	"fmt"
	"slices"
	"strings"

	openshift "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// summaryTags is how many tags `kubectl get` shows.
const summaryTags = 5

func (d *decision) history(name string) *openshift.NamedTagEventList {
	if d.Status.Tag(name) == nil {
		d.Status.Tags = append(d.Status.Tags, openshift.NamedTagEventList{Tag: name, Items: []openshift.TagEvent{}})
	}
	return d.Status.Tag(name)
}

// setImage makes an image the tag's newest.
func (d *decision) setImage(name, pullSpec, digest string) {
	history := d.history(name)
	history.Conditions = nil
	if d.Status.Image(name) != pullSpec {
		item := openshift.TagEvent{Created: d.stamp(), DockerImageReference: pullSpec, Image: digest, Generation: d.Stream.Generation}
		history.Items = slices.Insert(history.Items, 0, item)
	}
}

// setFailure leaves the tag's images as they are.
func (d *decision) setFailure(name string, failure Failure) {
	history := d.history(name)
	condition := openshift.TagEventCondition{
		Type: openshift.ImportSuccess, Status: corev1.ConditionFalse, LastTransitionTime: d.stamp(),
		Reason: failure.Reason, Message: failure.Message, Generation: d.Stream.Generation,
	}
	if len(history.Conditions) > 0 {
		condition.LastTransitionTime = history.Conditions[0].LastTransitionTime
	}
	if len(history.Conditions) == 0 || history.Conditions[0].Reason != failure.Reason {
		d.warn(fmt.Sprintf("Tag %s: %s", name, failure.Message))
	}
	history.Conditions = []openshift.TagEventCondition{condition}
}

// setCondition sets a condition that reports trouble, or removes it if there is no message.
func (d *decision) setCondition(kind string, status metav1.ConditionStatus, reason, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&d.Status.Conditions, kind)
	} else if meta.SetStatusCondition(&d.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, LastTransitionTime: d.stamp()}) {
		d.warn(message)
	}
}

func (d *decision) summarise() {
	slices.SortFunc(d.Status.Tags, func(a, b openshift.NamedTagEventList) int { return strings.Compare(a.Tag, b.Tag) })
	var names []string
	for i, history := range d.Status.Tags {
		d.Status.Tags[i].Items = history.Items[:min(len(history.Items), d.History)]
		if len(history.Conditions) > 0 {
			d.WaitFor("ImportFailed", fmt.Sprintf("tag %s to get the image of its source: %s", history.Tag, history.Conditions[0].Reason))
		}
		if len(history.Items) > 0 {
			names = append(names, history.Tag)
		}
	}
	if listed := meta.FindStatusCondition(d.Status.Conditions, isv1.ConditionRepositoryListed); listed != nil {
		d.WaitFor("ImportFailed", "the repository to be listed: "+listed.Reason)
	}
	d.Status.Summary = strings.Join(names[:min(len(names), summaryTags)], ",")
	if more := len(names) - summaryTags; more > 0 {
		d.Status.Summary += fmt.Sprintf(" + %d more", more)
	}
	d.setCondition(isv1.ConditionLocalLookup, metav1.ConditionFalse, "Unsupported", imagetag.Unsupported(d.Stream))
}

func (d *decision) stamp() metav1.Time { return metav1.NewTime(d.now).Rfc3339Copy() }

func (d *decision) warn(message string) {
	d.Record(plan.Event{Warning: true, Reason: "ImportFailed", Message: message})
}
