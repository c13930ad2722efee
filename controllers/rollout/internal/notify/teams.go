package notify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

const (
	// rereadAfter is how long a namespace's configuration is taken to be unchanged. Watching for changes would take
	// the right to list every Secret.
	rereadAfter = 10 * time.Second
	forgetAfter = 10 * time.Minute
)

// teams keeps the configurations that lie in the Rollouts' own namespaces.
type teams struct {
	reader client.Reader
	// allowed names the namespaces whose configuration is served. "*" stands for all.
	allowed []string

	mu   sync.Mutex
	read map[string]reading
}

// A reading has a nil config where there is no ConfigMap.
type reading struct {
	config *config
	at     time.Time
}

func (t *teams) allows(namespace string) bool {
	return slices.Contains(t.allowed, namespace) || slices.Contains(t.allowed, "*")
}

// get returns nil if there is no ConfigMap. The config of a namespace that is not allowed has a fault that says so.
func (t *teams) get(ctx context.Context, namespace string, now time.Time) (*config, error) {
	t.mu.Lock()
	last := t.read[namespace]
	t.mu.Unlock()
	if age := now.Sub(last.at); age < rereadAfter || age < forgetAfter && last.config == nil && !t.allows(namespace) {
		return last.config, nil
	}
	c, err := t.load(ctx, namespace, last.config)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.read, func(_ string, r reading) bool { return now.Sub(r.at) > forgetAfter })
	t.read[namespace] = reading{c, now}
	return c, nil
}

func (t *teams) load(ctx context.Context, namespace string, last *config) (*config, error) {
	configMap, secret := &corev1.ConfigMap{}, &corev1.Secret{}
	switch err := t.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: configMapName}, configMap); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && !t.allows(namespace):
		return nil, nil
	case err != nil:
		return nil, err
	case !t.allows(namespace):
		return &config{own: true, fault: fmt.Errorf(
			"the ConfigMap %s/%s is not served; an administrator can add its namespace to --self-service-notification-namespaces", namespace, configMapName)}, nil
	}
	if err := t.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: secretName}, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	version := configMap.ResourceVersion + "/" + secret.ResourceVersion
	if last != nil && last.version == version {
		return last, nil
	}
	c := &config{fault: cmp.Or(refuseFleetIdentity(configMap), markWebhooks(configMap))}
	if c.fault == nil {
		c = parse(configMap, secret)
	}
	c.own, c.version = true, version
	return c, nil
}

// refuseFleetIdentity keeps a team from the services that can act with the fleet's cloud identity, or read its files.
func refuseFleetIdentity(configMap *corev1.ConfigMap) error {
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		if slices.Contains([]string{"awssqs", "gcppubsub"}, serviceType(key)) {
			return fmt.Errorf("the ConfigMap %s/%s is invalid: only the fleet's own may have %s", configMap.Namespace, configMap.Name, key)
		}
	}
	return nil
}

// markWebhooks has replicas refuse a team's webhooks, the one service that can make any request. The engine takes
// no transport of ours, so the mark goes into their settings.
func markWebhooks(configMap *corev1.ConfigMap) error {
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		if serviceType(key) != "webhook" {
			continue
		}
		var webhook services.WebhookOptions
		if err := yaml.Unmarshal([]byte(configMap.Data[key]), &webhook); err != nil {
			return fmt.Errorf("the ConfigMap %s/%s is invalid: %s: %w", configMap.Namespace, configMap.Name, key, err)
		}
		webhook.Headers = append(webhook.Headers, services.Header{Name: egress.Header, Value: "true"})
		marked, _ := yaml.Marshal(webhook) // it has just been decoded
		configMap.Data[key] = string(marked)
	}
	return nil
}

// serviceType is empty for a key other than service.TYPE or service.TYPE.NAME.
func serviceType(key string) string {
	if parts := strings.Split(key, "."); len(parts) > 1 && parts[0] == "service" {
		return parts[1]
	}
	return ""
}

// mask hides every team's Secrets.
func (t *teams) mask(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.read {
		if r.config != nil {
			text = r.config.secrets.Mask(text)
		}
	}
	return text
}
