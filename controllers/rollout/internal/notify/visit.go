package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/argoproj/notifications-engine/pkg/controller"
	"github.com/argoproj/notifications-engine/pkg/subscriptions"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const reasonFailed = "NotificationFailed"

// A visit ends one reconcile.
type visit struct {
	*Notifier
	client client.Writer
	ro     *v1alpha1.Rollout
	desk   *desk
	// experiment was the current one when the reconcile began.
	experiment string
	// crowded says that a message waits for its service to have room, of which nothing would tell.
	crowded bool
}

func (v *visit) notify(ctx context.Context) error {
	for _, ended := range v.desk.collect() {
		v.report(ctx, ended)
	}
	c, err := v.source.get(ctx)
	if err != nil && (subscribes(v.ro) || ctx.Err() != nil) {
		return fmt.Errorf("notifications: %w", err)
	} else if err != nil {
		v.unreadable.Do(func() { v.source.log.Warn("cannot read the configuration of notifications", zap.Error(err)) })
	}
	if c == nil || c.fault != nil {
		v.refuse(ctx, c)
		return nil
	}

	subject := sync.OnceValues(func() (map[string]any, error) { return v.Children.subject(v.ro) })
	var unread error
	r := &round{config: c, notified: controller.NewStateFromRes(v.ro), subject: func() (made map[string]any) {
		made, unread = subject()
		return made
	}}
	if destinations := c.destinations(v.ro); len(destinations) > 0 {
		ofExperiment, err := v.Children.experimentRuns(v.ro, v.experiment)
		if err != nil {
			return err
		}
		r.run(destinations, append(ofExperiment, v.desk.occasions...))
	}
	queue := v.desk.load(v.ro.Annotations[annotationOutbox])
	for _, m := range queue {
		if m.subject == nil {
			m.subject = r.subject()
		}
	}
	if unread != nil {
		return unread
	}
	// A write that seemed to fail may have stored some of the new ones.
	fresh := slices.DeleteFunc(r.messages, func(m *message) bool { return slices.ContainsFunc(queue, m.same) })
	return v.dispatch(ctx, r, slices.Concat(queue, fresh))
}

// dispatch stores what has to wait, and then sends the rest.
func (v *visit) dispatch(ctx context.Context, r *round, queue []*message) error {
	var ready, rest []*message
	ready, rest, v.crowded = v.desk.next(r.config, queue)
	dropped := rest[:max(len(rest)-maxWaiting, 0)]
	rest = rest[len(dropped):]
	if err := v.save(ctx, rest, r.notified); err != nil {
		// The occasions stay, and give their messages again.
		for _, m := range ready {
			r.endTurn(m)
		}
		return client.IgnoreNotFound(err)
	}
	v.desk.occasions, v.desk.waiting = nil, rest
	key := client.ObjectKeyFromObject(v.ro)
	for _, m := range ready {
		v.underWay.Add(1)
		v.desk.send(r.config, m, func() {
			v.underWay.Add(-1)
			v.Wake(key)
		})
	}
	for _, m := range dropped {
		v.report(ctx, outcome{message: m, err: fmt.Errorf("more than %d are waiting", maxWaiting)})
	}
	return nil
}

// save has no resourceVersion to lose to, since the owner alone writes these annotations.
func (v *visit) save(ctx context.Context, waiting []*message, notified controller.NotificationsState) error {
	annotations, err := notified.Persist(v.ro)
	if err != nil {
		return err
	}
	changes, state := map[string]*string{}, subscriptions.NotifiedAnnotationKey()
	for key, value := range map[string]string{annotationOutbox: encode(waiting), state: annotations[state]} {
		if old := v.ro.Annotations[key]; value == "" && old != "" {
			changes[key] = nil
		} else if value != old {
			changes[key] = &value
		}
	}
	if len(changes) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": v.ro.UID, "annotations": changes}})
	if err != nil {
		return err
	}
	return v.client.Patch(ctx, v.ro, client.RawPatch(types.MergePatchType, patch))
}

// refuse tells a subscriber, once for each revision, why nothing is sent.
func (v *visit) refuse(ctx context.Context, c *config) {
	if subscribes(v.ro) && slices.ContainsFunc(v.desk.occasions, func(o occasion) bool { return o.Reason == v1alpha1.ReasonRolloutUpdated }) {
		cause := fmt.Errorf("there is no ConfigMap %s/%s", v.source.namespace, configMapName)
		if c != nil {
			cause = c.fault
		}
		v.events.Warning(ctx, v.ro, reasonFailed, "No notification is sent: "+cause.Error())
	}
	v.desk.occasions = nil
}

func (v *visit) report(ctx context.Context, ended outcome) {
	key := client.ObjectKeyFromObject(v.ro)
	v.metrics.count(key, ended)
	if ended.err != nil {
		// The cause stays out of the Event: it can quote the operator's configuration, which the Rollout's team may not read.
		v.events.Warning(ctx, v.ro, reasonFailed, fmt.Sprintf("%s was not sent to %s; the fleet's log has the cause", ended.Trigger, ended.To.Service))
		v.source.log.Warn("cannot send a notification", zap.Stringer("object", key),
			zap.String("trigger", ended.Trigger), zap.String("service", ended.To.Service), zap.Error(ended.err))
	}
}
