// Package events records Kubernetes Events from within a reconcile.
//
// client-go's recorder sends them later and from another goroutine, when the slot may
// have moved. These are sent at once, so they pass the write gate and keep their order.
// Nothing merges repeats: record a change when it happens, not a state whenever it is seen.
package events

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	maxMessage = 1024
	// maxPrefix leaves room in an Event's name for a dot and 16 digits.
	maxPrefix = 253 - 17
)

// A Recorder records the Events of one controller.
type Recorder struct {
	client    client.Client
	component string
}

// NewRecorder returns a recorder whose Events come from "flotilla-" and the controller's name.
func NewRecorder(c client.Client, controller string) *Recorder {
	return &Recorder{client: c, component: "flotilla-" + controller}
}

// An Event is one thing that happened, as a value that a pure decision can return.
type Event = plan.Event

// Normal records an Event of type Normal.
func (r *Recorder) Normal(ctx context.Context, object client.Object, reason, message string) {
	r.Record(ctx, object, Event{Reason: reason, Message: message})
}

// Warning records an Event of type Warning.
func (r *Recorder) Warning(ctx context.Context, object client.Object, reason, message string) {
	r.Record(ctx, object, Event{Warning: true, Reason: reason, Message: message})
}

// Record records Events in order. A failure is logged, as it is no reason to hold up the work.
func (r *Recorder) Record(ctx context.Context, object client.Object, events ...Event) {
	for _, event := range events {
		gvk, err := r.client.GroupVersionKindFor(object)
		if err == nil {
			stored := r.stored(object, event)
			stored.InvolvedObject.APIVersion, stored.InvolvedObject.Kind = gvk.ToAPIVersionAndKind()
			err = r.client.Create(ctx, stored)
		}
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "cannot record an Event", "object", klog.KObj(object), "reason", event.Reason)
		}
	}
}

func (r *Recorder) stored(object client.Object, event Event) *corev1.Event {
	now, kind := time.Now(), corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			// Lists are sorted by name, so the time in it gives them the order of events.
			Name:      fmt.Sprintf("%s.%x", strings.TrimRight(plan.Shorten(object.GetName(), maxPrefix), ".-"), now.UnixNano()),
			Namespace: cmp.Or(object.GetNamespace(), metav1.NamespaceDefault),
		},
		InvolvedObject: corev1.ObjectReference{
			Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		},
		Type: kind, Reason: event.Reason, Message: plan.Shorten(event.Message, maxMessage),
		Count: 1, FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now),
		Source: corev1.EventSource{Component: r.component}, ReportingController: r.component,
	}
}
