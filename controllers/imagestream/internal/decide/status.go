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
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// summaryTags is how many tags `kubectl get` shows.
const summaryTags = 5

func (p *pass) history(name string) *openshift.NamedTagEventList {
	if p.Status.Tag(name) == nil {
		p.Status.Tags = append(p.Status.Tags, openshift.NamedTagEventList{Tag: name, Items: []openshift.TagEvent{}})
	}
	return p.Status.Tag(name)
}

// point makes an image the tag's newest.
func (p *pass) point(name, pullSpec, digest string) {
	history := p.history(name)
	history.Conditions = nil
	if p.Status.Image(name) != pullSpec {
		item := openshift.TagEvent{Created: p.stamp(), DockerImageReference: pullSpec, Image: digest, Generation: p.Stream.Generation}
		history.Items = slices.Insert(history.Items, 0, item)
	}
}

// failed leaves the tag's images as they are.
func (p *pass) failed(name string, failure Failure) {
	history := p.history(name)
	condition := openshift.TagEventCondition{
		Type: openshift.ImportSuccess, Status: corev1.ConditionFalse, LastTransitionTime: p.stamp(),
		Reason: failure.Reason, Message: failure.Message, Generation: p.Stream.Generation,
	}
	if len(history.Conditions) > 0 {
		condition.LastTransitionTime = history.Conditions[0].LastTransitionTime
	}
	if len(history.Conditions) == 0 || history.Conditions[0].Reason != failure.Reason {
		p.warn(fmt.Sprintf("Tag %s: %s", name, failure.Message))
	}
	history.Conditions = []openshift.TagEventCondition{condition}
}

// streamCondition sets a condition that reports trouble, or removes it if there is no message.
func (p *pass) streamCondition(kind string, status metav1.ConditionStatus, reason, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&p.Status.Conditions, kind)
	} else if meta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, LastTransitionTime: p.stamp()}) {
		p.warn(message)
	}
}

func (p *pass) summarise() {
	slices.SortFunc(p.Status.Tags, func(a, b openshift.NamedTagEventList) int { return strings.Compare(a.Tag, b.Tag) })
	var names []string
	for i, history := range p.Status.Tags {
		p.Status.Tags[i].Items = history.Items[:min(len(history.Items), p.History)]
		if len(history.Items) > 0 {
			names = append(names, history.Tag)
		}
	}
	p.Status.Summary = strings.Join(names[:min(len(names), summaryTags)], ",")
	if more := len(names) - summaryTags; more > 0 {
		p.Status.Summary += fmt.Sprintf(" + %d more", more)
	}
	p.streamCondition(isv1.ConditionLocalLookup, metav1.ConditionFalse, "Unsupported", imagetag.Unsupported(p.Stream))
}

func (p *pass) stamp() metav1.Time { return metav1.NewTime(p.now).Rfc3339Copy() }

func (p *pass) warn(message string) {
	p.Events = append(p.Events, events.Event{Warning: true, Reason: "ImportFailed", Message: message})
}
