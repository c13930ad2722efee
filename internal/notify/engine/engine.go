// Package engine adapts argoproj/notifications-engine. That links the client of every service, so only a program imports it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/argoproj/notifications-engine/pkg/api"
	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/subscriptions"
	"github.com/argoproj/notifications-engine/pkg/triggers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/internal/mask"
	"github.com/flotilla-dev/flotilla/internal/notify"
)

// A Parser remembers the Secrets that it has seen, as the library's log may quote them. The zero value works.
type Parser struct {
	mu sync.Mutex
	// secrets are by ConfigMap.
	secrets map[string]mask.Secrets
}

// Mask hides the values of the latest version of every Secret.
func (p *Parser) Mask(text string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, secrets := range p.secrets {
		text = secrets.Mask(text)
	}
	return text
}

func (p *Parser) remember(configMap *corev1.ConfigMap, secret *corev1.Secret) (secrets mask.Secrets) {
	for _, value := range secret.Data {
		secrets.Add(string(value))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.secrets == nil {
		p.secrets = map[string]mask.Secrets{}
	}
	p.secrets[configMap.Namespace+"/"+configMap.Name] = secrets
	return secrets
}

// Parse is a [notify.Engine].
func (p *Parser) Parse(configMap *corev1.ConfigMap, secret *corev1.Secret, ofTeam bool) (notify.Settings, error) {
	if ofTeam {
		configMap = configMap.DeepCopy()
		if err := cmp.Or(refuseFleetIdentity(configMap), markWebhooks(configMap)); err != nil {
			return nil, err
		}
	}
	s := &settings{secrets: p.remember(configMap, secret), sending: map[string]chan struct{}{}}
	if err := s.safely(func() error { return s.parse(configMap, secret) }); err != nil {
		return nil, err
	}
	return s, nil
}

type settings struct {
	api     api.API
	secrets mask.Secrets
	// sending has a semaphore for each service.
	sending map[string]chan struct{}
}

func (s *settings) parse(configMap *corev1.ConfigMap, secret *corev1.Secret) error {
	parsed, err := api.ParseConfig(configMap, secret)
	if err != nil {
		return err
	}
	s.api, err = api.NewAPI(*parsed, func(subject map[string]any, _ services.Destination) map[string]any {
		variables := map[string]any{"secrets": secret.Data, "time": map[string]any{
			"Now": time.Now, "Parse": func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) },
		}}
		maps.Copy(variables, subject)
		return variables
	})
	if err != nil {
		return err
	}
	for name, service := range s.api.GetNotificationServices() {
		s.api.AddNotificationService(name, retried{service})
		s.sending[name] = make(chan struct{}, notify.MaxSending)
	}
	return nil
}

// safely calls the library, whose errors quote URLs and bodies.
func (s *settings) safely(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			err = errors.New(s.secrets.Mask(err.Error()))
		}
	}()
	return call()
}

func (s *settings) Conditions(trigger string) []triggers.Condition {
	return s.api.GetConfig().Triggers[trigger]
}

func (s *settings) Evaluate(trigger string, subject notify.Subject) []triggers.ConditionResult {
	results, _ := s.api.RunTrigger(trigger, subject) // it fails only for a trigger that does not exist
	return results
}

func (s *settings) Subscribed(object metav1.Object) notify.Destinations {
	return s.withSubscribed(services.Destinations{}, object)
}

func (s *settings) Destinations(object metav1.Object) notify.Destinations {
	return s.withSubscribed(s.api.GetConfig().GetGlobalDestinations(object.GetLabels()), object)
}

func (s *settings) withSubscribed(destinations services.Destinations, object metav1.Object) notify.Destinations {
	config, all := s.api.GetConfig(), notify.Destinations{}
	destinations.Merge(subscriptions.NewAnnotations(object.GetAnnotations()).GetDestinations(config.DefaultTriggers, config.ServiceDefaultTriggers))
	for trigger, list := range destinations.Dedup() {
		for _, to := range list {
			all[trigger] = append(all[trigger], notify.Destination(to))
		}
	}
	return all
}

func (s *settings) Sending() map[string]int {
	counts := make(map[string]int, len(s.sending))
	for name, semaphore := range s.sending {
		counts[name] = len(semaphore)
	}
	return counts
}

// undelivered is a service's error, and not a template's.
type undelivered struct{ error }

type retried struct{ services.NotificationService }

func (s retried) Send(notification services.Notification, to services.Destination) error {
	if err := s.NotificationService.Send(notification, to); err != nil {
		return undelivered{err}
	}
	return nil
}

// Send returns when ctx ends. The library takes no context, so a request that has begun then goes on, and still counts in Sending.
func (s *settings) Send(ctx context.Context, m notify.Message) (retry bool, _ error) {
	semaphore := s.sending[m.To.Service]
	if semaphore == nil {
		return s.send(m) // there is no such service, so it fails at once
	}
	select {
	case semaphore <- struct{}{}:
	case <-ctx.Done():
		return true, ctx.Err()
	}
	ended := make(chan notify.Outcome, 1)
	go func() {
		retry, err := s.send(m)
		<-semaphore
		ended <- notify.Outcome{Retry: retry, Err: err}
	}()
	select {
	case outcome := <-ended:
		return outcome.Retry, outcome.Err
	case <-ctx.Done():
		return true, ctx.Err()
	}
}

func (s *settings) send(m notify.Message) (retry bool, err error) {
	err = s.safely(func() error {
		conditions := s.Conditions(m.Trigger)
		if m.Condition < 0 || m.Condition >= len(conditions) {
			return errors.New("the trigger is no longer configured")
		}
		err := s.api.Send(m.Subject, conditions[m.Condition].Send, services.Destination(m.To))
		_, retry = errors.AsType[undelivered](err)
		return err
	})
	return retry, err
}
