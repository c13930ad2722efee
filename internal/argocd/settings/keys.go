package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Key is a setting that the fleet does not act on.
type Key struct {
	Name, Why string
	// Harmless says that nothing is lost without it.
	Harmless bool
}

func (k Key) String() string { return k.Name + " has no effect: " + k.Why }

type use int

const (
	served use = iota
	// others are read by the parts of Argo CD that stay, such as its server.
	others
	unneeded
	unsupported
)

// An entry sorts keys that are separated by spaces. One that ends in * is a prefix.
type entry struct {
	use       use
	keys, why string
}

// A table knows the keys of one place. The first entry that has a key decides.
type table []entry

func (t table) find(key string) entry {
	for _, e := range t {
		for known := range strings.FieldsSeq(e.keys) {
			if prefix, isPrefix := strings.CutSuffix(known, "*"); known == key || (isPrefix && strings.HasPrefix(key, prefix)) {
				return e
			}
		}
	}
	return entry{use: unsupported, why: "it is unknown"}
}

// unserved returns, in order, the names that neither the fleet nor the rest of Argo CD acts on.
func (t table) unserved(names []string) (keys []Key) {
	for _, name := range slices.Sorted(slices.Values(names)) {
		if e := t.find(name); e.use == unneeded || e.use == unsupported {
			keys = append(keys, Key{Name: name, Why: e.why, Harmless: e.use == unneeded})
		}
	}
	return keys
}

const (
	fixedLibs  = "every health rule has string, table, math and the clock of os, and none has files"
	noTypes    = "in a custom resource, only quantities under limits and requests are compared by value"
	noHydrator = "the source hydrator is not supported"
	noNoise    = "a change that alters no verdict never causes a write"
)

func configMapKeys() table {
	return table{
		{use: served, keys: `application.instanceLabelKey application.resourceTrackingMethod installationID
			application.sync.impersonation.enabled application.sync.impersonation.enforced cluster.inClusterEnabled globalProjects
			timeout.reconciliation timeout.reconciliation.jitter timeout.hard.reconciliation
			resource.exclusions resource.inclusions resource.compareoptions resource.sensitive.mask.annotations
			resource.customizations resource.customizations.health.* resource.customizations.ignoreDifferences.* flotilla.health.cel.*
			helm.enable helm.valuesFileSchemes jsonnet.enable kustomize.enable kustomize.buildOptions`},
		{use: others, keys: `accounts.* additionalUrls admin.enabled application.links application.sync.requireOverridePrivilegeForRevisionSync
			dex.* exec.* extension.config extension.config.* ga.* help.* oidc.* passwordPattern project.links resource.links
			resource.customizations.actions.* server.* statusbadge.* ui.* url users.*`},
		{unneeded, "resource.ignoreResourceUpdatesEnabled resource.customizations.ignoreResourceUpdates.*", noNoise},
		{unneeded, "resource.customizations.useOpenLibs.*", fixedLibs},
		{unneeded, "resource.respectRBAC", "only the kinds that Applications use are watched"},
		{unneeded, "webhook.maxPayloadSizeMB webhook.refresh.*", "it sets the webhook of argocd-server, and not the fleet's"},
		{unneeded, "kustomize.path.* kustomize.version.* kustomize.buildOptions.*", "there is one Kustomize, and a source that names a version is refused"},
		{unsupported, "resource.customizations.knownTypeFields.*", noTypes},
		{unsupported, "resource.customLabels application.allowedNodeLabels", "the UI is not given these labels"},
		{unsupported, "resource.includeEventLabelKeys resource.excludeEventLabelKeys", "Events get no labels"},
		{unsupported, "commit.author.* sourceHydrator.*", noHydrator},
		{unsupported, "configManagementPlugins", "plugins are not supported"},
		{unsupported, "repositories repository.credentials helm.repositories", "repositories and their credentials are read from Secrets only"},
	}
}

// Unserved returns the keys of argocd-cm that have no effect. An empty value sets nothing.
func Unserved(data map[string]string) []Key {
	var names []string
	for name, value := range data {
		if strings.TrimSpace(value) != "" {
			names = append(names, name)
		}
	}
	return slices.Concat(configMapKeys().unserved(names), unservedFields(data))
}

// unservedFields looks into the two values that hold settings of their own. Parse reports malformed ones.
func unservedFields(data map[string]string) []Key {
	var options map[string]json.RawMessage
	var byKind map[string]map[string]json.RawMessage
	_, _ = decode(data, "resource.compareoptions", &options), decode(data, "resource.customizations", &byKind)
	keys := under("resource.compareoptions: ", table{
		{use: served, keys: "ignoreAggregatedRoles ignoreResourceStatusField"}, {unneeded, "ignoreDifferencesOnResourceUpdates", noNoise},
	}.unserved(slices.Collect(maps.Keys(options))))
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		keys = append(keys, under("resource.customizations: "+kind+": ", table{
			{use: served, keys: "health.lua health.cel ignoreDifferences"}, {use: others, keys: "actions"},
			{unneeded, "ignoreResourceUpdates", noNoise}, {unneeded, "health.lua.useOpenLibs", fixedLibs}, {unsupported, "knownTypeFields", noTypes},
		}.unserved(slices.Collect(maps.Keys(byKind[kind]))))...)
	}
	return keys
}

// Served returns the entries of argocd-cm that the fleet acts on.
func Served(data map[string]string) map[string]string {
	data, known := maps.Clone(data), configMapKeys()
	maps.DeleteFunc(data, func(key, _ string) bool { return known.find(key).use != served })
	return data
}
