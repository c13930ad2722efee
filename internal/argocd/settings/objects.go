package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// Prefix begins the annotations and labels of Argo CD's controller.
const Prefix = "argocd.argoproj.io/"

// own returns the keys that have the Prefix, without it.
func own(metadata map[string]string) (names []string) {
	for key := range metadata {
		if name, ok := strings.CutPrefix(key, Prefix); ok {
			names = append(names, name)
		}
	}
	return names
}

func under(place string, keys []Key) []Key {
	for i := range keys {
		keys[i].Name = place + keys[i].Name
	}
	return keys
}

// UnservedAnnotations returns the annotations of an Application or a manifest that have no effect, and such values in them.
func UnservedAnnotations(annotations map[string]string) []Key {
	names := own(annotations)
	if len(names) == 0 {
		return nil
	}
	keys := table{
		{use: served, keys: `refresh refresh-timestamp skip-reconcile deletion-approved manifest-generate-paths client-side-apply-migration-manager
			tracking-id installation-id sync-options compare-options sync-wave hook hook-delete-policy
			ignore-healthcheck ignore-restart-policy ignore-default-links`},
		{use: others, keys: "application-set-refresh managed-by-url"},
		{unneeded, "ignore-resource-updates", noNoise},
		{unsupported, "hydrate hydrate-timestamp", noHydrator},
	}.unserved(names)
	values := func(name string, known table) []Key {
		return under(name+": ", known.unserved(argocd.Split(annotations[Prefix+name])))
	}
	return under(Prefix, slices.Concat(keys,
		values("hook-delete-policy", table{{use: served, keys: "BeforeHookCreation HookSucceeded HookFailed"}}),
		values("compare-options", table{{use: served, keys: `IgnoreExtraneous ServerSideDiff=true ServerSideDiff=false
			IncludeMutationWebhook=true IncludeMutationWebhook=false`}}),
		// The comparison itself names unknown sync options.
		values("sync-options", table{{unsupported, "PrunePropagationPolicy=* CreateNamespace=true", "it counts only among an Application's syncOptions"}, {use: served, keys: "*"}}),
	))
}

// UnservedOptions returns those of an Application's sync options that only an object can have.
func UnservedOptions(options []string) []Key {
	return table{{unsupported, "Force=true", "it counts only in an object's " + v1alpha1.AnnotationSyncOptions}, {use: served, keys: "*"}}.unserved(options)
}

// UnservedInSecret returns the keys of a repository's or a cluster's Secret that have no effect. It quotes no value.
func UnservedInSecret(secret *corev1.Secret) []Key {
	var names []string
	for name, value := range secret.Data {
		if len(value) > 0 && !strings.EqualFold(string(value), "false") {
			names = append(names, name)
		}
	}
	switch secret.Labels[v1alpha1.LabelSecretType] {
	case "repository", "repo-creds":
		return table{
			{use: served, keys: `url type name project enableOCI username password bearerToken sshPrivateKey tlsClientCertData tlsClientCertKey
				githubAppID githubAppInstallationID githubAppPrivateKey githubAppEnterpriseBaseUrl
				insecure insecureIgnoreHostKey insecureOCIForceHttp forceHttpBasicAuth proxy noProxy`},
			{use: others, keys: "webhookManifestCacheWarmDisabled"},
			{unneeded, "depth", "every fetch is shallow"},
			{unsupported, "enableLfs", "Git LFS is not supported"},
			{unsupported, "gcpServiceAccountKey useAzureWorkloadIdentity azure*", "signing in to Google Cloud and Azure is not supported"},
		}.unserved(names)
	case "cluster":
		return slices.Concat(
			table{
				{use: served, keys: "name server config namespaces clusterResources project"},
				{unneeded, "shard", "Applications are sharded, and clusters are not"},
			}.unserved(names),
			under("config.", table{{use: served, keys: `username password bearertoken proxyurl disablecompression
				tlsclientconfig tlsclientconfig.insecure tlsclientconfig.servername tlsclientconfig.cadata tlsclientconfig.certdata tlsclientconfig.keydata
				awsauthconfig awsauthconfig.clustername awsauthconfig.rolearn awsauthconfig.profile
				execproviderconfig execproviderconfig.command execproviderconfig.args execproviderconfig.env execproviderconfig.apiversion
				execproviderconfig.installhint execproviderconfig.provideclusterinfo execproviderconfig.config`}}.unserved(fieldsOf(secret.Data["config"]))),
			under(Prefix, table{
				{unsupported, "auto-label-cluster-info", "the fleet does not write to cluster Secrets"}, {use: others, keys: "*"},
			}.unserved(own(secret.Labels))),
		)
	}
	return nil
}

// fieldsOf returns the paths in a JSON object, two deep, and in lower case since decoding ignores case.
func fieldsOf(object []byte) (paths []string) {
	var outer map[string]json.RawMessage
	_ = json.Unmarshal(object, &outer) // Connecting to the cluster reports malformed JSON.
	for name, value := range outer {
		var inner map[string]json.RawMessage
		_ = json.Unmarshal(value, &inner) // Other values have no fields.
		paths = append(paths, strings.ToLower(name))
		for field := range maps.Keys(inner) {
			paths = append(paths, strings.ToLower(name+"."+field))
		}
	}
	return paths
}
