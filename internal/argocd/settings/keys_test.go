package settings

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// names marks harmless keys with a question mark.
func names(keys []Key) string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Name+map[bool]string{true: "?"}[key.Harmless])
	}
	return fmt.Sprint(all)
}

func TestKeysWithoutEffectAreNamed(t *testing.T) {
	secret := func(kind string, data map[string]string) []Key {
		s := &corev1.Secret{Data: map[string][]byte{}}
		s.Labels = map[string]string{v1alpha1.LabelSecretType: kind}
		for key, value := range data {
			s.Data[key] = []byte(value)
		}
		return UnservedInSecret(s)
	}
	for want, got := range map[string][]Key{
		"[repositories resource.exclusion resource.respectRBAC?]": Unserved(map[string]string{
			"url": "x", "accounts.alice": "login", "resource.customizations.health.a_B": "x", "flotilla.health.cel.a_B": "x", "resource.customLabels": "",
			"resource.exclusion": "x", "repositories": "x", "resource.respectRBAC": "strict",
		}),
		"[argocd.argoproj.io/sync-option argocd.argoproj.io/hook-delete-policy: HookSuceeded argocd.argoproj.io/sync-options: PrunePropagationPolicy=orphan]": UnservedAnnotations(
			map[string]string{
				Prefix + "sync-option": "Prune=false", Prefix + "hook-delete-policy": "HookFailed, HookSuceeded", "link." + Prefix + "a": "b",
				Prefix + "sync-options": "Force=true,PrunePropagationPolicy=orphan", Prefix + "compare-options": "IgnoreExtraneous",
			}),
		"[resource.compareoptions: ignoreAggregated resource.customizations: a/B: knownTypeFields]": Unserved(map[string]string{
			"resource.compareoptions": "{ignoreAggregated: true, ignoreResourceStatusField: crd}",
			"resource.customizations": "a/B: {health.lua: x, health.cel: x, actions: y, knownTypeFields: z}",
		}),
		"[Force=true]":     UnservedOptions([]string{"Replace=true", "Force=true"}),
		"[depth? pasword]": secret("repository", map[string]string{"url": "u", "pasword": "p", "depth": "1", "enableLfs": "false"}),
		"[shard? config.tlsclientconfig.cafile]": secret("cluster", map[string]string{
			"server": "s", "shard": "1", "config": `{"bearerToken": "t", "tlsClientConfig": {"caFile": "f"}, "execProviderConfig": {"env": {"A": "b"}}}`,
		}),
	} {
		if names(got) != want {
			t.Errorf("got %s, want %s", names(got), want)
		}
	}
}

func TestTheCopyHoldsRulesAndNoSignIn(t *testing.T) {
	rules := Served(map[string]string{"dex.config": "secret", "timeout.hard.reconciliation": "2d", "resource.customizations.ignoreDifferences.all": "{}"})
	if got := fmt.Sprint(slices.Sorted(maps.Keys(rules))); got != "[resource.customizations.ignoreDifferences.all timeout.hard.reconciliation]" {
		t.Errorf("got %s", got)
	}
	if s, err := Parse(rules); err != nil || s.HardInterval != 48*time.Hour {
		t.Errorf("settings %+v, error %v", s, err)
	}
}
