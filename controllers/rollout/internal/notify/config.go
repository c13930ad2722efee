package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/notifications-engine/pkg/api"
	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/subscriptions"
	"github.com/go-logr/logr"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/mask"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	configMapName = "argo-rollouts-notification-configmap"
	secretName    = "argo-rollouts-notification-secret"
)

// A config is one version of the ConfigMap and the Secret.
type config struct {
	version string
	// own says that it lies in the namespace of the Rollouts that it serves.
	own bool
	// api is nil if there is a fault.
	api     api.API
	fault   error
	secrets mask.Secrets
	// turns holds a token for each send that is under way, by service.
	turns map[string]chan struct{}
}

// configs are the fleet's and that of a Rollout's own namespace, as far as they exist.
type configs []*config

// of returns the config that a message is sent through, or nil while that is missing or invalid.
func (all configs) of(m *message) *config {
	if i := slices.IndexFunc(all, func(c *config) bool { return c.own == m.Own && c.fault == nil }); i >= 0 {
		return all[i]
	}
	return nil
}

// serve reports whether one of them has both a trigger and a service.
func (all configs) serve(trigger, service string) bool {
	return slices.ContainsFunc(all, func(c *config) bool {
		return c.fault == nil && c.turns[service] != nil && c.api.GetConfig().Triggers[trigger] != nil
	})
}

// undelivered is a service's error. Unlike a template's, it may not happen again.
type undelivered struct{ error }

type retried struct{ services.NotificationService }

func (s retried) Send(notification services.Notification, to services.Destination) error {
	if err := s.NotificationService.Send(notification, to); err != nil {
		return undelivered{err}
	}
	return nil
}

// A source keeps the current config.
type source struct {
	namespace  string
	configMaps *shard.Shared[*corev1.ConfigMap]
	secrets    *shard.Shared[*corev1.Secret]
	log        logr.Logger
	teams      *teams

	mu      sync.Mutex
	current *config
}

func newSource(fleet *shard.Fleet, namespace string, teams *teams) *source {
	opts := shard.CacheOptions{Namespaces: []string{namespace}, Trim: func(object client.Object) {
		object.SetAnnotations(nil)
		if configMap, ok := object.(*corev1.ConfigMap); ok && configMap.Name != configMapName {
			configMap.Data, configMap.BinaryData = nil, nil
		} else if secret, ok := object.(*corev1.Secret); ok && secret.Name != secretName {
			secret.Data = nil
		}
	}}
	s := &source{
		namespace: namespace, teams: teams, log: fleet.Logger().WithName("notifications"), current: &config{},
		configMaps: shard.Share[*corev1.ConfigMap](fleet, opts), secrets: shard.Share[*corev1.Secret](fleet, opts),
	}
	// The engine's libraries have process-wide loggers, which would print URLs with their Secrets.
	logrus.SetOutput(s)
	logrus.SetLevel(logrus.WarnLevel)
	if logger, ok := retryablehttp.NewClient().Logger.(*log.Logger); ok {
		logger.SetOutput(io.Discard)
	}
	return s
}

// Write passes a line of the engine's log to the fleet's.
func (s *source) Write(line []byte) (int, error) {
	s.mu.Lock()
	secrets := s.current.secrets
	s.mu.Unlock()
	s.log.Error(nil, s.teams.mask(secrets.Mask(strings.TrimSpace(string(line)))))
	return len(line), nil
}

// get returns nil if there is no ConfigMap. A change to it or to the Secret wakes the Rollouts that have asked.
func (s *source) get(ctx context.Context) (*config, error) {
	configMap, err := s.configMaps.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: configMapName})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	secret, err := s.secrets.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: secretName})
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	secret = cmp.Or(secret, &corev1.Secret{})
	s.mu.Lock()
	current := s.current
	s.mu.Unlock()
	if version := configMap.ResourceVersion + "/" + secret.ResourceVersion; current.version != version {
		current = parse(configMap, secret) // outside the lock, as it logs
		current.version = version
		if current.fault != nil {
			s.log.Error(current.fault, "no notification is sent")
		} else {
			s.log.Info("read the configuration of notifications", "services", len(current.turns), "secrets", len(secret.Data))
		}
		s.mu.Lock()
		s.current = current
		s.mu.Unlock()
	}
	return current, nil
}

func parse(configMap *corev1.ConfigMap, secret *corev1.Secret) *config {
	c := &config{turns: map[string]chan struct{}{}}
	for _, value := range secret.Data {
		c.secrets.Add(string(value))
	}
	err := c.safely(func() error {
		parsed, err := api.ParseConfig(configMap, secret)
		if err != nil {
			return err
		}
		for name := range parsed.Services {
			c.turns[name] = make(chan struct{}, maxSending)
		}
		engine, err := api.NewAPI(*parsed, func(subject map[string]any, _ services.Destination) map[string]any {
			variables := map[string]any{"secrets": secret.Data, "time": map[string]any{
				"Now": time.Now, "Parse": func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) },
			}}
			maps.Copy(variables, subject)
			return variables
		})
		if err != nil {
			return err
		}
		for name, service := range engine.GetNotificationServices() {
			engine.AddNotificationService(name, retried{service})
		}
		c.api = engine
		return nil
	})
	if err != nil {
		c.fault = fmt.Errorf("the ConfigMap %s/%s is invalid: %w", configMap.Namespace, configMap.Name, err)
	}
	return c
}

// safely calls the engine, whose errors quote URLs and bodies.
func (c *config) safely(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			err = errors.New(c.secrets.Mask(err.Error()))
		}
	}()
	return call()
}

// destinations returns a Rollout's subscriptions, its own and the ConfigMap's, by trigger.
func (c *config) destinations(ro *v1alpha1.Rollout) services.Destinations {
	all := c.api.GetConfig().GetGlobalDestinations(ro.Labels)
	all.Merge(c.subscribed(ro))
	return all.Dedup()
}

func (c *config) subscribed(ro *v1alpha1.Rollout) services.Destinations {
	settings := c.api.GetConfig()
	return subscriptions.NewAnnotations(ro.Annotations).GetDestinations(settings.DefaultTriggers, settings.ServiceDefaultTriggers)
}

func subscribes(ro *v1alpha1.Rollout) bool {
	for key := range ro.Annotations {
		if strings.HasPrefix(key, "notifications.argoproj.io/subscri") {
			return true
		}
	}
	return false
}
