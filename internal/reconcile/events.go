package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	maxMessage = 1024
	// maxPrefix leaves room in an Event's name for a dot and 16 digits.
	maxPrefix = 253 - 17
)

// Record records Events in order. A failure is logged, as it is no reason to hold up the work.
//
// client-go's recorder sends Events later and from another goroutine, when the slot may have moved. These are sent at
// once, so they pass the write gate and keep their order.
func (r *Runner) Record(ctx context.Context, object client.Object, events ...plan.Event) {
	for _, event := range events {
		gvk, err := r.client.GroupVersionKindFor(object)
		if err == nil {
			stored := r.newEvent(object, event)
			stored.InvolvedObject.APIVersion, stored.InvolvedObject.Kind = gvk.ToAPIVersionAndKind()
			err = r.client.Create(ctx, stored)
		}
		if err != nil && ctx.Err() == nil {
			r.log.Error(err, "cannot record an Event", "object", client.ObjectKeyFromObject(object).String(), "reason", event.Reason)
		}
	}
}

func (r *Runner) newEvent(object client.Object, event plan.Event) *corev1.Event {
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
