package decide

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func large(objects int, phase v1alpha1.OperationPhase) *v1alpha1.Application {
	source := v1alpha1.ApplicationSource{RepoURL: strings.Repeat("x", 50<<10)}
	app := &v1alpha1.Application{Spec: v1alpha1.ApplicationSpec{Source: &source}}
	result := &v1alpha1.SyncOperationResult{Source: source}
	app.Status.OperationState = &v1alpha1.OperationState{Phase: phase, SyncResult: result}
	for i := range objects {
		name := fmt.Sprint("settings-", i)
		app.Status.Resources = append(app.Status.Resources, v1alpha1.ResourceStatus{Version: "v1", Kind: "ConfigMap", Namespace: "shop", Name: name, Status: v1alpha1.Synced})
		result.Resources = append(result.Resources, v1alpha1.ResourceResult{
			Version: "v1", Kind: "ConfigMap", Namespace: "shop", Name: name, Message: "configmap/" + name + " created",
			Status: v1alpha1.ResultSynced, HookPhase: v1alpha1.OperationRunning, SyncPhase: v1alpha1.SyncPhaseSync,
		})
	}
	for id := range int64(10) {
		app.Status.History = append(app.Status.History, v1alpha1.RevisionHistory{ID: id, Source: source})
	}
	return app
}

func TestFit(t *testing.T) {
	for _, c := range []struct {
		objects int
		phase   v1alpha1.OperationPhase
		// want is whether it fits, then how many results, resources and conditions are left.
		want string
	}{
		{10, v1alpha1.OperationRunning, "true 10 10 0"},
		{4000, v1alpha1.OperationRunning, "true 4000 4000 0"},
		{5000, v1alpha1.OperationRunning, "true 5000 1 1"},
		{5000, v1alpha1.OperationSucceeded, "true 0 5000 0"},
		{15000, v1alpha1.OperationRunning, "false 15000 1 1"},
		{15000, v1alpha1.OperationError, "true 0 1 1"},
	} {
		app := large(c.objects, c.phase)
		fits, status := Fit(app), &app.Status
		if got := fmt.Sprint(fits, len(results(app)), len(status.Resources), len(status.Conditions)); got != c.want || status.History[len(status.History)-1].ID != 9 {
			t.Errorf("%d objects, %s: got %s, want %s", c.objects, c.phase, got, c.want)
		}
		// Or every comparison would be a write.
		if again := app.DeepCopy(); Fit(again) != fits || !reflect.DeepEqual(again, app) {
			t.Errorf("%d objects, %s: a second cut changes it", c.objects, c.phase)
		}
	}
}
