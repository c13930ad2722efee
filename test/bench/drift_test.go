package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

// BenchmarkDrift edits an Application's object and puts it back, and times each edit until the status shows it.
// Each follows the last at once, so it also waits out the pause between comparisons.
func BenchmarkDrift(b *testing.B) {
	bed := testbed.New(b, apptest.With(testbed.Options{Replicas: 3}))
	app := apptest.New(b, bed)
	revision := app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "Synced")})
	app.Create(apptest.Automated)
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: app.WaitSynced(revision).ResourceVersion}}
	changes, err := bed.Client.Watch(b.Context(), &v1alpha1.ApplicationList{}, from)
	testbed.Must(b, err)
	defer changes.Stop()

	var delays []time.Duration
	for b.Loop() {
		want := []v1alpha1.SyncStatusCode{v1alpha1.OutOfSync, v1alpha1.Synced}[len(delays)%2]
		object, began := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "a"}}, time.Now()
		testbed.Must(b, bed.Client.Patch(b.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {"value": %q}}`, want))))
		for shown := false; !shown; {
			change := <-changes.ResultChan()
			now, ok := change.Object.(*v1alpha1.Application)
			if !ok {
				b.Fatalf("the watch ended: %v", change)
			}
			shown = now.Status.Sync.Status == want
		}
		delays = append(delays, time.Since(began))
	}
	slices.Sort(delays)
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(delays[len(delays)-1].Milliseconds()), "worst-ms")
}
