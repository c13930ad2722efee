// Package notify holds the values of notifications, whatever kind of object they are about, and decides what to send when.
// Package notifyclient does the I/O, and package engine links the services.
//
// A message is kept in an annotation until it has arrived, so a new owner finds it.
package notify

import (
	"context"
	"slices"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/triggers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// An Engine reads a ConfigMap and a Secret in the format of argoproj/notifications-engine. Those of a team may do less than the
// fleet's own. No error, here or of the Settings, holds any of the Secret.
type Engine func(configMap *corev1.ConfigMap, secret *corev1.Secret, ofTeam bool) (Settings, error)

// Settings are the services, triggers, templates and subscriptions of one ConfigMap.
type Settings interface {
	// Sending returns every service, with the number of its sends that are under way.
	Sending() map[string]int
	Conditions(trigger string) []triggers.Condition
	// Evaluate returns a result for each of Conditions.
	Evaluate(trigger string, subject Subject) []triggers.ConditionResult
	// Subscribed returns the subscriptions in an object's annotations. Destinations adds those in the ConfigMap.
	Subscribed(metav1.Object) Destinations
	Destinations(metav1.Object) Destinations
	// Send says of an error whether it is the service's. Unlike a template's, that may not happen again.
	Send(context.Context, Message) (retry bool, _ error)
}

// A Subject holds the variables that conditions and templates see.
type Subject = map[string]any

// Destinations are by trigger.
type Destinations map[string][]Destination

// A Destination is one recipient at one service.
type Destination struct {
	Service   string `json:"service"`
	Recipient string `json:"recipient"`
}

// A Config is one version of a ConfigMap and its Secret.
type Config struct {
	// Settings is nil if there is a Fault.
	Settings
	Fault     error
	Namespace string
	// Own says that it lies in the namespace of the objects that it serves.
	Own bool
	// Services is what Sending returned when the object was observed.
	Services map[string]int
}

func (c Config) has(service string) bool {
	_, ok := c.Services[service]
	return ok
}

// Configs are the fleet's and that of an object's own namespace, as far as they exist.
type Configs []Config

// of returns the config that a message is sent through, or nil while that is missing or invalid.
func (all Configs) of(m Message) *Config {
	if i := slices.IndexFunc(all, func(c Config) bool { return c.Own == m.Own && c.Fault == nil }); i >= 0 {
		return &all[i]
	}
	return nil
}

// serve reports whether one of them has both a trigger and a service.
func (all Configs) serve(trigger, service string) bool {
	return slices.ContainsFunc(all, func(c Config) bool { return c.has(service) && c.Conditions(trigger) != nil })
}

// Destinations returns an object's subscriptions under one of the configs, but for those that the other one serves.
func (all Configs) Destinations(c Config, object metav1.Object) Destinations {
	if c.Fault != nil {
		return nil
	}
	destinations := c.Destinations(object)
	for trigger := range destinations {
		destinations[trigger] = slices.DeleteFunc(destinations[trigger], func(to Destination) bool { return !c.has(to.Service) && all.serve(trigger, to.Service) })
	}
	return destinations
}

// Unserved says why an object's subscriptions, or its namespace's ConfigMap, lead to no messages.
func (o Observed) Unserved(object metav1.Object) (causes []string) {
	for _, c := range o.Configs {
		if c.Fault != nil && (c.Own || Subscribes(object)) {
			causes = append(causes, c.Fault.Error())
		}
	}
	switch {
	case len(causes) > 0 || !Subscribes(object):
		return causes
	case len(o.Configs) == 0:
		return []string{"there is no ConfigMap " + o.ConfigMap.String()}
	}
	missing := sets.New[string]()
	for _, c := range o.Configs {
		for trigger, destinations := range c.Subscribed(object) {
			for _, to := range destinations {
				if !o.Configs.serve(trigger, to.Service) {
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

// Subscribes reports whether an object has subscriptions of its own.
func Subscribes(object metav1.Object) bool {
	for key := range object.GetAnnotations() {
		if strings.HasPrefix(key, "notifications.argoproj.io/subscri") {
			return true
		}
	}
	return false
}
