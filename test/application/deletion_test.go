package application_test

import (
	"fmt"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func (a app) remove() {
	a.Helper()
	testbed.Must(a, bed.Client.Delete(a.Context(), a.Object()))
}

func (a app) waitRemoved() {
	a.Helper()
	a.waitFor("the Application to go", func() bool { return apierrors.IsNotFound(bed.Client.Get(a.Context(), a.Key(), a.Object())) })
}

func TestObjectsStayWithoutAFinalizer(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	a.remove()
	a.waitRemoved()
	a.equal("a", a.Value("a"), "1")
}

func TestCascade(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("low", "1", "sync-wave: -1", "sync-options: Delete=confirm")+configMap("high", "1", "sync-wave: 1")+
		configMap("spared", "1", "sync-options: Delete=false")+
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}\n"+
		job("before", "hook: PreDelete")+job("after", "hook: PostDelete", "hook-delete-policy: HookSucceeded"), automated, cascading))
	a.edit(configMaps, "high", "metadata: {finalizers: [example.com/slow]}")
	a.remove()
	a.WaitJob("before")
	a.equal("deleted before the PreDelete hook has ended", a.did("delete"), "[]")
	a.FinishJob("before", true)
	a.WaitCondition(v1alpha1.ConditionDeletionError, "Delete=confirm")
	a.Patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", v1alpha1.AnnotationDeletionApproved, time.Now().Format(time.RFC3339)))
	a.waitFor("the highest wave", func() bool { return a.live(configMaps, "high").GetDeletionTimestamp() != nil })
	a.equal("low, while high is going", a.Value("low"), "1")
	a.edit(configMaps, "high", "metadata: {finalizers: null}")
	a.FinishJob("after", true)
	a.waitRemoved()
	a.equal("deleted", a.did("delete"), "[high before low after]")
	a.waitGone(jobs, "after")
}

func TestDeletionStopsARunningSync(t *testing.T) {
	a := newApp(t)
	a.start(job("migrate", "hook: PreSync")+configMap("a", "1"), automated)
	a.WaitJob("migrate")
	a.remove()
	a.waitRemoved()
	a.waitGone(jobs, "migrate")
	a.equal("a", a.Value("a"), "")
}

func TestAnUnknownDestinationDeletesNothing(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1"), automated, cascading))
	a.Patch("spec: {destination: {server: null, name: nowhere}}")
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "nowhere")
	a.remove()
	a.waitRemoved()
	a.waitEvent("ResourceDeleted", "ConfigMap "+a.Namespace+"/a")
	a.equal("a", a.Value("a"), "1")
}
