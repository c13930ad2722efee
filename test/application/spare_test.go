package application_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	keptWarning     v1alpha1.ConditionType = "KeptResourceWarning"
	settingsWarning v1alpha1.ConditionType = "SettingsWarning"

	claims          = "v1 PersistentVolumeClaim"
	serviceAccounts = "v1 ServiceAccount"
)

// results reads like "a Synced configmap/a created, b PruneSkipped ignored (no prune)".
func results(app *v1alpha1.Application) string {
	var parts []string
	for _, r := range app.Status.OperationState.SyncResult.Resources {
		parts = append(parts, fmt.Sprint(r.Name, " ", r.Status, " ", r.Message))
	}
	return strings.Join(parts, ", ")
}

func (a app) contains(text, part string) {
	a.Helper()
	if !strings.Contains(text, part) {
		a.Errorf("%q lacks %q", text, part)
	}
}

func claim(name, class string, annotations ...string) string {
	return manifest(claims, name, "spec: {accessModes: [ReadWriteOnce], storageClassName: "+class+", resources: {requests: {storage: 1Gi}}}", annotations...)
}

func (a app) namespaceManifest() string { return manifest("v1 Namespace", a.Namespace, "") }

func (a app) namespaceIsGoing() bool {
	a.Helper()
	var namespace corev1.Namespace
	err := bed.Client.Get(a.Context(), client.ObjectKey{Name: a.Namespace}, &namespace)
	testbed.Must(a, client.IgnoreNotFound(err))
	return err != nil || namespace.DeletionTimestamp != nil
}

func TestAPruneSparesWhatIsWantedAndSaysWhy(t *testing.T) {
	a := newApp(t)
	kept := "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}\n"
	a.WaitSynced(a.start(configMap("a", "1")+configMap("adopted", "1")+configMap("old", "1")+kept+a.namespaceManifest(), automated))
	a.edit(configMaps, "adopted", fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: %s}]}", a.live(configMaps, "a").GetUID()))
	a.push(configMap("a", "2"))
	a.WaitValue("a", "2")
	got := results(a.WaitOperation(v1alpha1.OperationSucceeded, ""))
	a.contains(got, "adopted PruneSkipped ignored (it is owned by ConfigMap a)")
	a.contains(got, "kept PruneSkipped kept: it has helm.sh/resource-policy: keep")
	a.WaitCondition(keptWarning, "which is in the sources, needs it")
	a.equal("deleted", a.did("delete"), "[old]")

	// The prune that was put off follows, without self-heal.
	a.edit(configMaps, "kept", "metadata: {annotations: {helm.sh/resource-policy: null}}")
	a.waitGone(configMaps, "kept")
	a.equal("the namespace is going", a.namespaceIsGoing(), false)
}

func TestTheManagedNamespaceIsNoSurplus(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1")+a.namespaceManifest(), automated, options("CreateNamespace=true"),
		"spec: {syncPolicy: {managedNamespaceMetadata: {labels: {team: a}}}}"))
	a.WaitSynced(a.push(configMap("a", "2")))
	a.equal("the namespace is going", a.namespaceIsGoing(), false)
}

func TestForceDeletesNoVolume(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(claim("data", "slow"), automated, noRetry, options("Force=true")))
	a.WaitCondition(settingsWarning, "Force=true has no effect")
	a.push(claim("data", "fast"))
	a.WaitOperation(v1alpha1.OperationFailed, "immutable")
	a.Sync("syncStrategy: {apply: {force: true}}")
	a.WaitOperation(v1alpha1.OperationFailed, "it is kept: a volume is deleted only if")
	a.equal("deleted", a.did("delete"), "[]")
}

func TestForceDeletesNothingThatAQuotaWouldKeepFromComingBack(t *testing.T) {
	a := newApp(t)
	const forced, quotas = "sync-options: Force=true", "v1 ResourceQuota"
	a.WaitSynced(a.start(claim("data", "slow", forced), automated, noRetry))
	bed.Apply(t, a.Namespace, manifest(quotas, "storage", "spec: {hard: {requests.storage: 2Gi}}"))
	a.report(quotas, "storage", "{hard: {requests.storage: 2Gi}, used: {requests.storage: 1Gi}}")
	larger := strings.Replace(claim("data", "fast", forced), "1Gi", "5Gi", 1)
	a.waitFor("the quota to hold", func() bool {
		return strings.Contains(fmt.Sprint(bed.Client.Create(t.Context(), a.parse(larger), client.DryRunAll)), "exceeded quota")
	})
	a.push(larger)
	a.WaitOperation(v1alpha1.OperationFailed, "exceeded quota")
	a.equal("deleted", a.did("delete"), "[]")
}

func TestForceWaitsForTheOldObjectToGo(t *testing.T) {
	a := newApp(t)
	immutable := func(value string) string {
		return manifest(configMaps, "a", "immutable: true\ndata: {v: "+value+"}", "sync-options: Force=true")
	}
	a.WaitSynced(a.start(immutable("one"), automated, noRetry))
	a.edit(configMaps, "a", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	revision := a.push(immutable("two"))
	a.WaitOperation(v1alpha1.OperationRunning, "/a: waiting for its deletion")
	a.edit(configMaps, "a", `{"metadata": {"finalizers": null}}`)
	a.WaitSynced(revision)
}

func (a app) parse(text string) *unstructured.Unstructured {
	a.Helper()
	obj := &unstructured.Unstructured{}
	testbed.Must(a, yaml.Unmarshal([]byte(text), obj))
	obj.SetNamespace(a.Namespace)
	return obj
}

func TestForceCountsOnNoAddressThatAnotherServiceHolds(t *testing.T) {
	a := newApp(t)
	service := func(name, address string, port int32) string {
		spec := fmt.Sprintf("spec: {type: NodePort, clusterIP: %q, ports: [{port: 80, nodePort: %d}]}", address, port)
		return manifest("v1 Service", name, spec, "sync-options: Force=true,Replace=true")
	}
	bed.Apply(t, a.Namespace, service("web", "", 0)+service("other", "", 0))
	var web, other corev1.Service
	testbed.Must(t, errors.Join(a.Read("web", &web), a.Read("other", &other)))
	a.start(service("web", web.Spec.ClusterIP, other.Spec.Ports[0].NodePort), automated, noRetry)
	a.WaitOperation(v1alpha1.OperationFailed, "already allocated")
	a.equal("deleted", a.did("delete"), "[]")

	a.WaitSynced(a.push(service("web", web.Spec.ClusterIP, web.Spec.Ports[0].NodePort)))
	a.equal("deleted", a.did("delete"), "[web]")
}

func TestACascadeKeepsTheNamespaceOfAClaimThatStays(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1")+a.namespaceManifest(), automated, cascading))
	bed.Apply(t, a.Namespace, claim("data-db-0", "slow"))
	a.remove()
	a.waitRemoved()
	a.equal("deleted", a.did("delete"), "[a]")
	a.equal("the namespace is going", a.namespaceIsGoing(), false)
}

func TestACascadeLeavesWhatAnotherApplicationWants(t *testing.T) {
	a := newApp(t)
	b := a.sibling("b")
	revision := a.Repo.Commit(files{
		"a/all.yaml": configMap("a", "1") + configMap("shared", "1"),
		"b/all.yaml": configMap("b", "1") + configMap("shared", "1") + a.namespaceManifest(),
		"c/all.yaml": configMap("c", "1") + a.namespaceManifest(),
	})
	a.Create(automated, cascading, "spec: {source: {path: a}}")
	a.WaitSynced(revision)
	b.Create(automated, cascading, "spec: {source: {path: b}}")
	b.WaitSynced(revision)
	a.waitFor("the declaration", func() bool {
		return strings.Contains(a.live(configMaps, "shared").GetAnnotations()[v1alpha1.AnnotationWantedBy]+",", a.Name()+",")
	})
	b.remove()
	b.waitRemoved()
	a.equal("deleted", a.did("delete"), "[b]")
	a.equal("the namespace is going", a.namespaceIsGoing(), false)

	// With nothing of others in it, the namespace goes with its Application.
	testbed.Must(t, bed.Client.Delete(a.Context(), a.stub(configMaps, "shared")))
	a.remove()
	a.waitRemoved()
	c := a.sibling("c")
	c.Create(automated, cascading, "spec: {source: {path: c}}")
	c.WaitSynced(revision)
	c.remove()
	c.waitFor("the namespace to be deleted", a.namespaceIsGoing)
}

func TestObjectsAreFoundByTheirMarkWhenTheStatusIsLost(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1")+manifest(serviceAccounts, "old", "")+manifest(widgets, "unlabelled", ""), automated))
	a.remove()
	a.waitRemoved()
	// As Argo CD would have left them.
	a.edit(configMaps, "a", "metadata: {labels: null}")
	a.edit(widgets, "unlabelled", "metadata: {labels: null}")
	a.WaitSynced(a.start(configMap("a", "2"), automated))
	a.waitGone(serviceAccounts, "old")
	a.waitGone(widgets, "unlabelled")
}

func TestACascadeFindsObjectsOfKindsThatTheStatusNeverHad(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(manifest(serviceAccounts, "old", ""), automated))
	a.remove()
	a.waitRemoved()
	a.start(configMap("a", "1"), automated, cascading)
	a.WaitValue("a", "1")
	a.remove()
	a.waitRemoved()
	a.waitGone(serviceAccounts, "old")
}

func TestACascadeWithoutAStatusWaitsForItsSearch(t *testing.T) {
	a := newApp(t)
	var down atomic.Bool
	destination := a.through(testbed.Unavailable(func(r *http.Request) bool {
		return down.Load() && strings.HasSuffix(r.URL.Path, "/serviceaccounts")
	}))
	a.WaitSynced(a.start(manifest(serviceAccounts, "old", ""), automated))
	a.remove()
	a.waitRemoved()
	down.Store(true)
	a.Create(destination, cascading, "spec: {source: {path: gone}}")
	a.WaitCondition(v1alpha1.ConditionComparisonError, "gone")
	a.remove()
	a.WaitCondition(v1alpha1.ConditionDeletionError, "ServiceAccount")
	down.Store(false)
	// A new connection searches at once, and not in two minutes.
	bed.Patch(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.Control, Name: a.Name()}}, "metadata: {annotations: {"+v1alpha1.AnnotationRefresh+": now}}")
	a.waitRemoved()
	a.waitGone(serviceAccounts, "old")
}

func TestWhatAPluginRenderedIsNotTakenForAFolder(t *testing.T) {
	a := newApp(t)
	revision := a.start(configMap("a", "placeholder"), selfHealing, "status: {sourceType: Plugin}")
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "a plugin rendered")
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationError, "a plugin rendered")
	a.equal("a", a.Value("a"), "")
	a.Patch("spec: {source: {directory: {recurse: true}}}")
	a.WaitSynced(revision)
}

func TestACommitOutsideTheGeneratePathsStartsNoSync(t *testing.T) {
	a := newApp(t)
	revision := a.Repo.Commit(files{
		"app/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": configMap("a", "git"),
	})
	a.Create(automated, "spec: {source: {path: app}}", "metadata: {annotations: {argocd.argoproj.io/manifest-generate-paths: '.; /shared/*.env'}}")
	a.WaitSynced(revision)
	a.edit(configMaps, "a", "data: {value: hotfix}")
	a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthHealthy)
	elsewhere := a.Push(files{"shared/README.md": "hello"})
	app := a.Wait("the new revision", func(app *v1alpha1.Application) bool { return app.Status.Sync.Revision == elsewhere })
	a.equal("the last sync", app.Status.OperationState.SyncResult.Revision, revision)
	a.WaitSynced(a.Push(files{"shared/prod.env": "a=b"}))
	a.equal("a", a.Value("a"), "git")

	// The paths leave out the base.
	a.WaitSynced(a.Push(files{"base/a.yaml": configMap("a", "new")}))
}

func TestAPausedClusterAndVanishedSettings(t *testing.T) {
	a, fleet := newAppWithFleet(t, 1, "resource.customizations.ignoreDifferences.ConfigMap: 'jsonPointers: [/data/value]', resource.exclusion: x")
	a.WaitSynced(a.start(configMap("a", "initial")+configMap("old", "1"), selfHealing))
	a.WaitCondition(settingsWarning, "resource.exclusion has no effect")
	a.edit(configMaps, "a", "data: {value: written}")

	pause := func(value string) {
		bed.Apply(t, a.Control, fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {server: %q},
  metadata: {name: home, labels: {%s: cluster}, annotations: {%s: %q}}}`, v1alpha1.InClusterServer, v1alpha1.LabelSecretType, v1alpha1.AnnotationSkipReconcile, value))
	}
	pause("true")
	a.WaitCondition("PausedWarning", "Secret home")
	revision := a.Repo.Commit(files{"all.yaml": configMap("a", "initial")})
	a.Sync("prune: true, resources: [{kind: ConfigMap, name: old}]")

	// A replica that has never seen argocd-cm takes over.
	cm := a.stub(configMaps, "argocd-cm")
	cm.SetNamespace(a.Control)
	testbed.Must(t, bed.Client.Delete(a.Context(), cm))
	first := fleet.Live()[0]
	_, err := fleet.Add()
	testbed.Must(t, err)
	first.Kill()
	a.waitFor("the new replica", func() bool { return a.owner(fleet) != first })
	a.equal("deleted during the pause", a.did("delete"), "[]")

	pause("false")
	a.waitGone(configMaps, "old")
	a.WaitSynced(revision)
	a.WaitCondition(settingsWarning, "is gone")
	a.equal("the ignored field", a.Value("a"), "written")
}
