// Package settings reads argocd-cm.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// The ConfigMaps of the control namespace.
const (
	ConfigMap           = "argocd-cm"
	KnownHostsConfigMap = "argocd-ssh-known-hosts-cm"
	TLSCertsConfigMap   = "argocd-tls-certs-cm"
	// CopyConfigMap is the fleet's copy of the rules in argocd-cm, which stay in force if that is deleted.
	CopyConfigMap = "flotilla-argocd-cm"
)

// Settings is argocd-cm, parsed. It is read only.
type Settings struct {
	Tracking argocd.Tracking
	// Interval is the time between polls, to which each Application adds up to Jitter. Zero turns polling off.
	Interval, Jitter time.Duration
	// HardInterval is the time between hard refreshes. Zero turns them off.
	HardInterval time.Duration
	// InCluster is false when Applications may not deploy to the fleet's own cluster.
	InCluster bool
	// Impersonate makes syncs act as a project's service account. With RequireAccount, one must match.
	Impersonate, RequireAccount bool
	IgnoreDifferences           []v1alpha1.ResourceIgnoreDifferences
	Compare                     CompareOptions
	GlobalProjects              []GlobalProject
	// Unserved are the keys that have no effect.
	Unserved []Key

	exclusions, inclusions []kindFilter
}

// CompareOptions is resource.compareoptions.
type CompareOptions struct {
	IgnoreAggregatedRoles bool `json:"ignoreAggregatedRoles"`
	// IgnoreResourceStatusField is "all" (or empty), "crd" or "none".
	IgnoreResourceStatusField string `json:"ignoreResourceStatusField"`
}

// GlobalProject lends its rules to the projects that it selects.
type GlobalProject struct {
	ProjectName   string               `json:"projectName"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

// Parse reads the data of argocd-cm, which may be nil. Errors name the key.
func Parse(data map[string]string) (*Settings, error) {
	s := &Settings{
		Tracking: argocd.Tracking{
			Method:         argocd.TrackingMethod(cmp.Or(data["application.resourceTrackingMethod"], string(argocd.TrackByAnnotation))),
			Label:          cmp.Or(data["application.instanceLabelKey"], "app.kubernetes.io/instance"),
			InstallationID: data["installationID"],
		},
		Interval:       2 * time.Minute,
		Jitter:         time.Minute,
		InCluster:      true,
		RequireAccount: true,
		Unserved:       Unserved(data),
	}
	err := errors.Join(
		s.Tracking.Method.Check(),
		boolean(data, "cluster.inClusterEnabled", &s.InCluster),
		boolean(data, "application.sync.impersonation.enabled", &s.Impersonate),
		boolean(data, "application.sync.impersonation.enforced", &s.RequireAccount),
		duration(data, "timeout.reconciliation", &s.Interval),
		duration(data, "timeout.reconciliation.jitter", &s.Jitter),
		duration(data, "timeout.hard.reconciliation", &s.HardInterval),
		filters(data, "resource.exclusions", &s.exclusions),
		filters(data, "resource.inclusions", &s.inclusions),
		decode(data, "resource.compareoptions", &s.Compare),
		decode(data, "globalProjects", &s.GlobalProjects),
		s.readIgnoreRules(data),
	)
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s: %w", ConfigMap, err)
	}
	if s.Compare.IgnoreResourceStatusField == "false" { // YAML reads an unquoted off so.
		s.Compare.IgnoreResourceStatusField = "none"
	}
	return s, nil
}

func decode(data map[string]string, key string, into any) error {
	if err := yaml.Unmarshal([]byte(data[key]), into); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func boolean(data map[string]string, key string, into *bool) error {
	text := strings.TrimSpace(data[key])
	if text == "" {
		return nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return fmt.Errorf("%s: %q is neither true nor false", key, text)
	}
	*into = value
	return nil
}

func duration(data map[string]string, key string, into *time.Duration) error {
	text := strings.TrimSpace(data[key])
	if text == "" {
		return nil
	}
	d, err := time.ParseDuration(text)
	if days, badDays := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); badDays == nil && strings.HasSuffix(text, "d") {
		d, err = time.Duration(days)*24*time.Hour, nil
	}
	if err != nil || d < 0 {
		return fmt.Errorf("%s: %q is not a duration such as 120s", key, text)
	}
	*into = d
	return nil
}

// readIgnoreRules reads both forms: a key for each kind, and the older key that holds all kinds.
func (s *Settings) readIgnoreRules(data map[string]string) error {
	var older map[string]struct {
		IgnoreDifferences string `json:"ignoreDifferences"`
	}
	if err := decode(data, "resource.customizations", &older); err != nil {
		return err
	}
	byKind := map[string]string{}
	for kind, entry := range older {
		byKind[kind] = entry.IgnoreDifferences
	}
	for key, text := range data {
		if kind, ok := strings.CutPrefix(key, "resource.customizations.ignoreDifferences."); ok {
			if kind == "all" {
				kind = "*/*"
			}
			byKind[strings.Replace(kind, "_", "/", 1)] = text
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		if byKind[kind] == "" {
			continue
		}
		var rule v1alpha1.ResourceIgnoreDifferences
		if err := yaml.UnmarshalStrict([]byte(byKind[kind]), &rule); err != nil {
			return fmt.Errorf("resource.customizations: ignoreDifferences of %s: %w", kind, err)
		}
		rule.Kind = kind
		if group, name, ok := strings.Cut(kind, "/"); ok {
			rule.Group, rule.Kind = group, name
		}
		s.IgnoreDifferences = append(s.IgnoreDifferences, rule)
	}
	return nil
}

// kindFilter is an entry of resource.exclusions or resource.inclusions. An empty list matches everything.
type kindFilter struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
	Clusters  []string `json:"clusters"`
}

// filters refuses a malformed pattern, which would show Applications what was meant to be hidden.
func filters(data map[string]string, key string, into *[]kindFilter) error {
	if err := decode(data, key, into); err != nil {
		return err
	}
	for _, f := range *into {
		if err := argocd.CheckGlobs(slices.Concat(f.APIGroups, f.Kinds, f.Clusters)...); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func matches(patterns []string, text string) bool {
	return len(patterns) == 0 || argocd.MatchAnyGlob(patterns, text)
}

// Excluded reports whether a kind is hidden from Applications on the cluster at server.
func (s *Settings) Excluded(kind schema.GroupKind, server string) bool {
	switch {
	case kind.Group == "events.k8s.io", kind.Group == "metrics.k8s.io", kind == schema.GroupKind{Kind: "Event"},
		kind == schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}:
		return true
	}
	onCluster := func(f kindFilter) bool { return matches(f.Clusters, server) }
	covers := func(f kindFilter) bool {
		return onCluster(f) && matches(f.APIGroups, kind.Group) && matches(f.Kinds, kind.Kind)
	}
	if slices.ContainsFunc(s.exclusions, covers) {
		return true
	}
	return slices.ContainsFunc(s.inclusions, onCluster) && !slices.ContainsFunc(s.inclusions, covers)
}
