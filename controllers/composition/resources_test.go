package composition

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// take runs one step on an entry, and returns the error that it leaves in the entry's state.
func take(t *testing.T, cluster client.Client, e *resource.Entry, step resource.Step, settings resource.Settings) error {
	c := &resourcesReconciliation{
		resourcesReconciler: &resourcesReconciler{client: cluster, applier: applier.New(cluster, decide.FieldManager)},
		observed:            decide.Resources{Current: &decide.Resource{Entry: e, Step: step, Settings: settings}},
		deadline:            time.Now().Add(stepLimit),
	}
	for range 2 {
		observed, _ := c.observe(t.Context(), time.Now(), nil)
		p := decide.ForResources(observed, time.Now())
		if p.Status != nil {
			if *e.State = *p.Status; e.State.ReconciliationError != "" {
				return errors.New(e.State.ReconciliationError)
			}
			return nil
		}
		if err := c.perform(t.Context(), p.Actions[0].Change); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the log would quote the server: %v", err)
		}
	}
	t.Fatal("a write was followed by another")
	return nil
}

// occupied is a cluster in which one field manager has written an object under every name.
type occupied struct {
	client.Client

	manager string
	deleted bool
}

func (*occupied) IsObjectNamespaced(runtime.Object) (bool, error) { return true, nil }

func (c *occupied) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: c.manager}})
	return nil
}

func (c *occupied) Delete(context.Context, client.Object, ...client.DeleteOption) error {
	c.deleted = true
	return nil
}

func TestOnlyWhatWasWrittenIsDeleted(t *testing.T) {
	const manifest = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"shop","annotations":{"eno.azure.io/fail-open":"%t"}}}`
	for name, tc := range map[string]struct {
		manager                    string
		reconciled, failOpen, want bool
	}{
		"never reached":                 {manager: "helm"},
		"refused, and failed open":      {manager: "helm", reconciled: true, failOpen: true},
		"written for an earlier output": {manager: decide.FieldManager, want: true},
		"written, with no field left":   {manager: "helm", reconciled: true, want: true},
	} {
		slice := &enov1.ResourceSlice{}
		slice.Spec.Resources = []enov1.Manifest{{Manifest: fmt.Sprintf(manifest, tc.failOpen)}}
		slice.Status.Resources = []enov1.ResourceState{{Reconciled: tc.reconciled}}
		inForce := []*enov1.ResourceSlice{slice}
		for outputs := range 3 { // torn down, pruned, and pruned by a later output
			cluster := &occupied{manager: tc.manager}
			e := resource.Entries([]*enov1.ResourceSlice{inForce[0].DeepCopy()})[0]
			if err := take(t, cluster, e, resource.Remove, resource.Settings{}); err != nil || !e.State.Deleted || cluster.deleted != tc.want {
				t.Errorf("%s, after %d empty outputs: deleted %t, done %t, error %v", name, outputs, cluster.deleted, e.State.Deleted, err)
			}
			inForce = (&resource.Output{}).Slices("app", "uuid", inForce)
		}
	}
}

// refusing is a cluster that lets nothing be deleted.
type refusing struct{ occupied }

func (*refusing) Delete(context.Context, client.Object, ...client.DeleteOption) error {
	return errors.New("denied: hunter2")
}

func TestWhatHoldsUpADeletion(t *testing.T) {
	const manifest = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"shop","annotations":{"eno.azure.io/fail-open":"%t"}}}`
	for name, tc := range map[string]struct {
		refused, failOpen, foreground, tombstone bool
		deleted, ready                           bool
	}{
		"refused":                           {refused: true},
		"refused, fail-open":                {refused: true, failOpen: true, deleted: true, ready: true},
		"refused, fail-open, in foreground": {refused: true, failOpen: true, foreground: true},
		"pruned in the foreground":          {foreground: true, tombstone: true, ready: true},
	} {
		var cluster client.Client = &occupied{manager: decide.FieldManager}
		if tc.refused {
			cluster = &refusing{occupied{manager: decide.FieldManager}}
		}
		slice := &enov1.ResourceSlice{}
		slice.Spec.Resources = []enov1.Manifest{{Manifest: fmt.Sprintf(manifest, tc.failOpen), Deleted: tc.tombstone}}
		e := resource.Entries([]*enov1.ResourceSlice{slice})[0]
		err := take(t, cluster, e, resource.Remove, resource.Settings{Foreground: tc.foreground})
		if (err != nil) != tc.refused || e.State.Deleted != tc.deleted || (e.State.Ready != nil) != tc.ready {
			t.Errorf("%s: %+v, %v", name, e.State, err)
		}
	}
}

// terminating is a cluster in which every object was deleted some time ago, and has not gone.
type terminating struct {
	occupied

	age time.Duration
}

func (c *terminating) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.SetDeletionTimestamp(&metav1.Time{Time: time.Now().Add(-c.age)})
	return nil
}

func TestAnObjectThatIsStuckInDeletionHoldsUpNothing(t *testing.T) {
	for age, ready := range map[time.Duration]bool{0: false, time.Hour: true} {
		slice, cluster := &enov1.ResourceSlice{}, &terminating{age: age}
		slice.Spec.Resources = []enov1.Manifest{{Manifest: `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"shop"}}`}}
		e := resource.Entries([]*enov1.ResourceSlice{slice})[0]
		err := take(t, cluster, e, resource.Converge, resource.Settings{CreateOnly: true})
		if err == nil || (e.State.Ready != nil) != ready {
			t.Errorf("after %s: %+v, %v", age, e.State, err)
		}
	}
}
