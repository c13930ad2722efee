package application_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

// quick returns the arguments of a fleet that serves Applications alone, and starts and fails over soon.
func quick(more ...string) []string {
	return append([]string{"--controllers=application", "--lease-duration=6s", "--renew-period=1s"}, more...)
}

// newAppWithFleet gives the test a fleet and a control namespace of its own. settings are entries of argocd-cm,
// in YAML's flow style; with none there is no such ConfigMap.
func newAppWithFleet(t *testing.T, replicas int, settings string, args ...string) (app, *testbed.Fleet) {
	a := newApp(t)
	a.Control = "control-" + a.Namespace
	bed.Apply(t, "", apptest.Control(a.Control))
	if settings != "" {
		bed.Apply(t, a.Control, manifest(configMaps, "argocd-cm", "data: {"+settings+"}"))
	}
	return a, bed.NewFleet(t, testbed.FleetOptions{Namespace: a.Control, Replicas: replicas, Args: quick(append(args, "--argocd-namespace="+a.Control)...)})
}

func (a app) owner(fleet *testbed.Fleet) *testbed.Replica {
	a.Helper()
	status, err := fleet.WaitSettled(a.Context())
	testbed.Must(a, err)
	return fleet.Replica(testbed.OwnerOf(status, a.Control, a.Name()))
}

func (a app) metrics(fleet *testbed.Fleet) testbed.Metrics {
	a.Helper()
	metrics, err := fleet.Metrics(a.Context())
	testbed.Must(a, err)
	return metrics
}

// family creates Applications that each deploy a ConfigMap from a folder of one repository.
func (a app) family(size int, overlays ...string) (family []app, revision string) {
	a.Helper()
	all := files{}
	for i := range size {
		all[fmt.Sprint(i, "/a.yaml")] = configMap(fmt.Sprint("cm-", i), "1")
	}
	revision = a.Repo.Commit(all)
	for i := range size {
		family = append(family, a.sibling(fmt.Sprint(i)))
		family[i].Create(append(overlays, automated, fmt.Sprintf("spec: {source: {path: '%d'}}", i))...)
	}
	return family, revision
}

func waitSynced(family []app, revision string) {
	for _, a := range family {
		a.Helper()
		a.WaitSynced(revision)
	}
}

const hookSecret = "shared with the Git host"

func (a app) allowPushes() {
	a.Helper()
	bed.Apply(a, a.Control, manifest("v1 Secret", "argocd-secret", fmt.Sprintf("stringData: {webhook.github.secret: %s, webhook.gitlab.secret: %[1]s}", hookSecret)))
}

// announce sends a replica the push event of GitHub or GitLab, and returns the status of its answer.
func (a app) announce(to *testbed.Replica, host, secret string) int {
	a.Helper()
	body := fmt.Sprintf(`{"ref": "refs/heads/main", "repository": {"html_url": %q}, "project": {"web_url": %[1]q}}`, a.Repo.URL)
	request, err := http.NewRequestWithContext(a.Context(), http.MethodPost, "http://"+to.Address+"/api/webhook", strings.NewReader(body))
	testbed.Must(a, err)
	if host == "GitHub" {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		request.Header.Set("X-GitHub-Event", "push")
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	} else {
		request.Header.Set("X-Gitlab-Event", "Push Hook")
		request.Header.Set("X-Gitlab-Token", secret)
	}
	response, err := http.DefaultClient.Do(request)
	testbed.Must(a, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestAnyReplicaReceivesPushes(t *testing.T) {
	a := newApp(t)
	a.allowPushes()
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	for i, replica := range bed.Fleet.Live() {
		host := []string{"GitHub", "GitLab"}[i%2]
		revision := a.Repo.Commit(files{"all.yaml": configMap("a", replica.Name)})
		a.equal("answer to a wrong secret", a.announce(replica, host, "wrong"), http.StatusUnauthorized)
		a.equal("answer", a.announce(replica, host, hookSecret), http.StatusOK)
		a.WaitSynced(revision)
	}
}

func TestOnlyTheOwnerExportsAnApplicationsSeries(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	a.waitFor("its series", func() bool {
		metrics := a.metrics(bed.Fleet)
		return metrics.Sum("argocd_app_info", "name", a.Name(), "sync_status", "Synced", "health_status", "Healthy") == 1 &&
			metrics.Sum("argocd_app_sync_total", "name", a.Name(), "phase", "Succeeded") == 1 &&
			metrics.Sum("argocd_app_k8s_request_total", "name", a.Name(), "verb", "Create") == 1
	})
}

func TestTheChartsNarrowestRightsSuffice(t *testing.T) {
	a := newApp(t)
	a.Control = "control-" + a.Namespace
	bed.Apply(t, "", apptest.Control(a.Control))
	objects, err := testbed.Decode(bed.Helm(t, "template", "narrow", "../../charts/flotilla", "-n", a.Control, "-s", "templates/rbac.yaml", "-s", "templates/rbac-guards.yaml",
		"--set", "applications.enabled=true,applications.broadRights=false,rollouts.enabled=false,deploymentConfigs.enabled=false",
		"--set", fmt.Sprintf("applications.namespace=%s,watchNamespaces={%s}", a.Control, a.Namespace),
		"--set-json", `rbac.extraRules=[{"apiGroups": [""], "resources": ["services"], "verbs": ["get", "list", "watch", "create", "patch"]}]`).OK(t))
	testbed.Must(t, err)
	for _, obj := range objects {
		if obj.Object["subjects"] != nil {
			obj.Object["subjects"] = []any{map[string]any{"kind": "Group", "name": a.Control}}
		}
		testbed.Must(t, bed.Client.Create(t.Context(), obj))
	}
	fleet := bed.NewFleet(t, testbed.FleetOptions{
		Namespace: a.Control, Replicas: 1, Groups: []string{a.Control},
		Args: quick("--argocd-namespace="+a.Control, "--watch-namespaces="+a.Control+","+a.Namespace),
	})
	a.allowPushes()
	bed.Apply(t, a.Control, manifest(configMaps, "argocd-cm", "data: {timeout.reconciliation: 0s}"))
	service := func(port int) string {
		return manifest("v1 Service", "web", fmt.Sprintf("spec: {ports: [{port: %d}]}", port))
	}
	a.WaitSynced(a.start(service(80), automated))
	revision := a.Repo.Commit(files{"all.yaml": service(81)})
	a.equal("answer", a.announce(fleet.Live()[0], "GitHub", hookSecret), http.StatusOK)
	a.WaitSynced(revision)
	a.push(configMap("a", "1"))
	a.WaitCondition(v1alpha1.ConditionComparisonError, `cannot list resource "configmaps"`)
}

// One cluster can be split, and no Application is left without an owner when the fleet is resized.
func TestOneClustersApplicationsAndCachesAreSplitAmongReplicas(t *testing.T) {
	const size = 48
	a, fleet := newAppWithFleet(t, 1, "timeout.reconciliation: 1h")
	a.allowPushes()
	family, revision := a.family(size)
	waitSynced(family, revision)
	a.equal("objects that one replica caches", a.metrics(fleet).Sum("argocd_cluster_api_resource_objects") >= size, true)

	before := time.Now()
	bed.Apply(t, a.Control, clusterSecret("0-first", "https://unused.example", "{}"))
	for range 3 {
		_, err := fleet.Add()
		testbed.Must(t, err)
	}
	status, err := fleet.WaitSettled(t.Context())
	testbed.Must(t, err)
	owned := map[string]float64{}
	for _, member := range family {
		owned[testbed.OwnerOf(status, a.Control, member.Name())]++
	}
	testbed.Eventually(t, "each replica to serve its share", func() error {
		metrics := a.metrics(fleet)
		for name, want := range owned {
			if apps := metrics.Sum("argocd_app_info", "pod", name); apps != want || apps > size/2 {
				return fmt.Errorf("%s serves %v Applications, and owns %v", name, apps, want)
			}
			// Other tests' objects are in the same slots, on the same cluster.
			if cached, most := metrics.Sum("argocd_cluster_api_resource_objects", "pod", name), a.labelled(status, name); cached != most {
				return fmt.Errorf("%s caches %v objects, and its slots have %v", name, cached, most)
			}
		}
		return nil
	})
	for _, r := range a.requests(before) {
		if r.Wrote() && r.Resource != "events" {
			t.Errorf("the rebalance wrote: %+v", r)
		}
	}

	fleet.Live()[0].Terminate()
	revision = a.Repo.Commit(files{"0/a.yaml": configMap("cm-0", "2")})
	a.equal("answer", a.announce(fleet.Live()[0], "GitHub", hookSecret), http.StatusOK)
	waitSynced(family, revision)
	a.equal("replicas that show how long an Application has gone without a comparison", len(a.metrics(fleet).Select("flotilla_application_oldest_reconcile_seconds")), 3)
}

// labelled counts the ConfigMaps of the whole cluster that belong to a member's slots.
func (a app) labelled(status shard.Status, member string) (count float64) {
	a.Helper()
	var all corev1.ConfigMapList
	testbed.Must(a, bed.Client.List(a.Context(), &all, client.HasLabels{v1alpha1.LabelAppSlot}))
	for _, cm := range all.Items {
		slot, _ := strconv.Atoi(cm.Labels[v1alpha1.LabelAppSlot])
		if holder, _ := status.Holder(slot); holder != nil && holder.Name == member {
			count++
		}
	}
	return count
}

// A restarted replica does not idle, and a hook's outcome is not lost with its owner.
func TestASyncOutlivesItsOwnersAndRunsEachHookOnce(t *testing.T) {
	a, fleet := newAppWithFleet(t, 2, "")
	revision := a.start(job("pre", "hook: PreSync")+configMap("first", "1")+
		job("wave-", "hook: Sync", "sync-wave: 1")+configMap("last", "1", "sync-wave: 2")+job("post", "hook: PostSync"), automated)

	// The hook ends, and is deleted as by ttlSecondsAfterFinished, while no replica owns the Application.
	a.WaitJob("pre")
	owner := a.owner(fleet)
	owner.Kill()
	testbed.Must(t, bed.Client.Delete(t.Context(), a.FinishJob("pre", true), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	_, err := fleet.Start(owner.Name)
	testbed.Must(t, err)

	wave := a.WaitJob("wave-").Name
	a.owner(fleet).Terminate()
	a.FinishJob("wave-", true)
	a.FinishJob("post", true)
	got := a.WaitSynced(revision)
	a.equal("created", a.did("create"), []string{"pre", "first", wave, "last", "post"})
	a.equal("retries and history", fmt.Sprint(got.Status.OperationState.RetryCount, len(got.Status.History)), "0 1")
	a.waitGone(jobs, "pre")
	writers := map[string]bool{}
	for _, r := range a.requests(time.Time{}) {
		if r.Wrote() && r.Namespace == a.Namespace {
			writers[r.User] = true
		}
	}
	a.equal("replicas that took part", len(writers), 2)
}
