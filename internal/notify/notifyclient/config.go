package notifyclient

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/shard"
)

type config struct {
	notify.Config
	version string
}

// parse returns last if neither object has changed since.
func parse(engine notify.Engine, configMap *corev1.ConfigMap, secret *corev1.Secret, own bool, last *config) *config {
	version := configMap.ResourceVersion + "/" + secret.ResourceVersion
	if last != nil && last.version == version {
		return last
	}
	c := &config{notify.Config{Namespace: configMap.Namespace, Own: own}, version}
	if engine == nil {
		c.Fault = fmt.Errorf("the ConfigMap %s/%s is not served, as this program has no notification services", configMap.Namespace, configMap.Name)
	} else if c.Settings, c.Fault = engine(configMap, secret, own); c.Fault != nil {
		c.Fault = fmt.Errorf("the ConfigMap %s/%s is invalid: %w", configMap.Namespace, configMap.Name, c.Fault)
	}
	return c
}

func observeConfigs(configs ...*config) (all notify.Configs) {
	for _, c := range configs {
		if c == nil {
			continue
		}
		observed := c.Config
		if c.Fault == nil {
			observed.Services = c.Sending()
		}
		all = append(all, observed)
	}
	return all
}

// fleetConfig keeps the configuration that is for all objects.
type fleetConfig struct {
	opts       Options
	log        logr.Logger
	configMaps *shard.Shared[*corev1.ConfigMap]
	secrets    *shard.Shared[*corev1.Secret]

	mu      sync.Mutex
	current *config
}

func newFleetConfig(fleet *shard.Fleet, opts Options, log logr.Logger) *fleetConfig {
	cache := shard.CacheOptions{Namespaces: []string{opts.Namespace}, Trim: func(object client.Object) {
		object.SetAnnotations(nil)
		if configMap, ok := object.(*corev1.ConfigMap); ok && configMap.Name != opts.ConfigMap {
			configMap.Data, configMap.BinaryData = nil, nil
		} else if secret, ok := object.(*corev1.Secret); ok && secret.Name != opts.Secret {
			secret.Data = nil
		}
	}}
	return &fleetConfig{opts: opts, log: log, configMaps: shard.Share[*corev1.ConfigMap](fleet, cache), secrets: shard.Share[*corev1.Secret](fleet, cache)}
}

// get returns nil if there is no ConfigMap. A change to it or to the Secret wakes the objects that have asked.
func (f *fleetConfig) get(ctx context.Context) (*config, error) {
	configMap, err := f.configMaps.Get(ctx, client.ObjectKey{Namespace: f.opts.Namespace, Name: f.opts.ConfigMap})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	secret, err := f.secrets.Get(ctx, client.ObjectKey{Namespace: f.opts.Namespace, Name: f.opts.Secret})
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	secret = cmp.Or(secret, &corev1.Secret{})
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.current
	switch f.current = parse(f.opts.Engine, configMap, secret, false, last); {
	case f.current == last:
	case f.current.Fault != nil:
		f.log.Error(f.current.Fault, "no notification is sent")
	default:
		f.log.Info("read the configuration of notifications", "services", len(f.current.Sending()), "secrets", len(secret.Data))
	}
	return f.current, nil
}
