package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/notifications-engine/pkg/controller"
	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/subscriptions"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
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
	now        time.Time
	// again is when a message that waits can be tried.
	again time.Duration
}

func (v *visit) notify(ctx context.Context) error {
	for _, ended := range v.desk.collect() {
		first := ended.FailingSince.IsZero()
		ended.retry = ended.retry && ended.postpone(v.now)
		v.desk.ended = append(v.desk.ended, ended)
		v.report(ctx, ended, first)
	}
	all, err := v.configs(ctx)
	if err != nil {
		return err
	}
	notified := controller.NewStateFromRes(v.ro)
	fresh, err := v.messages(all, notified)
	if err != nil {
		return err
	}
	queue := v.desk.load(v.ro.Annotations[annotationOutbox])
	for _, m := range queue {
		if m.subject == nil {
			if m.subject, err = v.Children.subject(v.ro, m.About); err != nil {
				return err
			}
		}
	}
	// A write that seemed to fail may have stored some of the new ones.
	fresh = slices.DeleteFunc(fresh, func(m *message) bool { return slices.ContainsFunc(queue, m.same) })
	return v.dispatch(ctx, all, slices.Concat(queue, fresh), notified)
}

func (v *visit) configs(ctx context.Context) (all configs, _ error) {
	fleets, err := v.source.get(ctx)
	if err != nil && (subscribes(v.ro) || ctx.Err() != nil) {
		return nil, fmt.Errorf("notifications: %w", err)
	} else if err != nil {
		v.unreadable.Do(func() { v.source.log.Error(err, "cannot read the configuration of notifications") })
	}
	var own *config
	if namespace := v.ro.Namespace; namespace != v.source.namespace && (v.teams.allows(namespace) || v.updated()) {
		// One that is not served is read only to tell its team so.
		if own, err = v.teams.get(ctx, namespace, v.now); err != nil && v.teams.allows(namespace) {
			return nil, fmt.Errorf("notifications: %w", err)
		}
	}
	return slices.DeleteFunc(configs{fleets, own}, func(c *config) bool { return c == nil }), nil
}

// updated reports that a revision has just begun.
func (v *visit) updated() bool {
	return slices.ContainsFunc(v.desk.occasions, func(o occasion) bool { return o.Reason == v1alpha1.ReasonRolloutUpdated })
}

// messages returns those that this reconcile gives rise to, and notes their conditions in notified.
func (v *visit) messages(all configs, notified controller.NotificationsState) (messages []*message, _ error) {
	subject := sync.OnceValues(func() (map[string]any, error) { return v.Children.subject(v.ro, nil) })
	var unread error
	for _, c := range all {
		if c.fault != nil {
			continue
		}
		destinations := c.destinations(v.ro)
		for trigger := range destinations {
			destinations[trigger] = slices.DeleteFunc(destinations[trigger], func(to services.Destination) bool {
				return c.turns[to.Service] == nil && all.serve(trigger, to.Service) // it is the other config's
			})
		}
		if len(destinations) == 0 {
			continue
		}
		occasions, err := v.occasions()
		if err != nil {
			return nil, err
		}
		r := &round{config: c, notified: notified, subject: func() (made map[string]any) {
			made, unread = subject()
			return made
		}}
		r.run(destinations, occasions)
		messages = append(messages, r.messages...)
	}
	for _, m := range messages {
		m.About = releaseOf(v.ro)
	}
	return messages, unread
}

func (v *visit) occasions() ([]occasion, error) {
	ofExperiment, err := v.Children.experimentRuns(v.ro, v.experiment)
	if err != nil {
		return nil, err
	}
	runs, err := v.Children.runsOfRevision(v.ro)
	return append(ofExperiment, withFailures(v.desk.occasions, failures(v.ro, runs, v.now))...), err
}

// dispatch stores what has to be kept, and then sends what is ready.
func (v *visit) dispatch(ctx context.Context, all configs, queue []*message, notified controller.NotificationsState) error {
	var ready []*message
	ready, v.again = v.desk.next(all, queue, v.now)
	queue, dropped := trim(queue)
	if err := v.save(ctx, queue, notified); err != nil {
		// The occasions stay, and give their messages again.
		for _, m := range ready {
			all.of(m).endTurn(m)
		}
		return client.IgnoreNotFound(err)
	}
	if v.updated() {
		for _, cause := range unserved(all, v.ro, v.source.namespace) {
			v.events.Warning(ctx, v.ro, reasonFailed, "Notifications are not sent: "+cause)
		}
	}
	v.desk.occasions, v.desk.ended, v.desk.waiting = nil, nil, queue
	key := client.ObjectKeyFromObject(v.ro)
	for _, m := range ready {
		v.desk.send(all.of(m), m, func() { v.Wake(key) })
	}
	for _, m := range dropped {
		v.report(ctx, outcome{message: m, err: fmt.Errorf("more than %d are waiting", maxWaiting)}, true)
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

// unserved says why a Rollout's subscriptions, or its namespace's ConfigMap, lead to no messages.
func unserved(all configs, ro *v1alpha1.Rollout, fleetNamespace string) (causes []string) {
	for _, c := range all {
		if c.fault != nil && (c.own || subscribes(ro)) {
			causes = append(causes, c.fault.Error())
		}
	}
	switch {
	case len(causes) > 0 || !subscribes(ro):
		return causes
	case len(all) == 0:
		return []string{fmt.Sprintf("there is no ConfigMap %s/%s", fleetNamespace, configMapName)}
	}
	missing := sets.New[string]()
	for _, c := range all {
		for trigger, destinations := range c.subscribed(ro) {
			for _, to := range destinations {
				if !all.serve(trigger, to.Service) {
					missing.Insert(trigger + "." + to.Service)
				}
			}
		}
	}
	if len(missing) > 0 {
		causes = append(causes, "no ConfigMap that is served has both the trigger and the service of "+strings.Join(sets.List(missing), ", "))
	}
	return causes
}

// report tells of a message's first failure and of its last.
func (v *visit) report(ctx context.Context, ended outcome, first bool) {
	key := client.ObjectKeyFromObject(v.ro)
	v.metrics.count(key, ended)
	if ended.err == nil || ended.retry && !first {
		return
	}
	next := "it is given up"
	if ended.retry {
		next = "it will be tried again"
	}
	// The cause stays out of the Event: it can quote the operator's configuration, which the Rollout's team may not read.
	v.events.Warning(ctx, v.ro, reasonFailed, fmt.Sprintf("%s was not sent to %s; %s, and the fleet's log has the cause", ended.Trigger, ended.To.Service, next))
	v.source.log.Error(ended.err, "cannot send a notification", "object", key.String(),
		"trigger", ended.Trigger, "service", ended.To.Service, "retry", ended.retry)
}
