package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

// refuseFleetIdentity keeps a team from the services that can act with the fleet's cloud identity, or read its files.
func refuseFleetIdentity(configMap *corev1.ConfigMap) error {
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		if slices.Contains([]string{"awssqs", "gcppubsub"}, serviceType(key)) {
			return fmt.Errorf("only the fleet's own may have %s", key)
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
			return fmt.Errorf("%s: %w", key, err)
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
