package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(name, owner string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}
	if owner != "" {
		meta.OwnerReferences = []metav1.OwnerReference{{Name: owner, UID: types.UID(owner), Controller: new(true)}}
	}
	return meta
}

// adoptWeb adopts the Rollout web, and returns each instance id that it has written. meanwhile runs before each list,
// once the Rollout has been taken from the original.
func adoptWeb(ctx context.Context, t *testing.T, meanwhile func(c client.Client, n int) error) (writes string, _ error) {
	t.Helper()
	scheme := runtime.NewScheme()
	must(t, rollouts.AddToScheme(scheme))
	var written []string
	lists := 0
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(
		&rollouts.Rollout{ObjectMeta: named("web", "")}, &rollouts.Experiment{ObjectMeta: named("experiment", "web")},
		&rollouts.AnalysisRun{ObjectMeta: named("run", "experiment")},
		&rollouts.Rollout{ObjectMeta: named("other", "")}, &rollouts.AnalysisRun{ObjectMeta: named("other-run", "other")},
	).WithInterceptorFuncs(interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			if lists++; len(written) > 0 {
				if err := meanwhile(c, lists); err != nil {
					return err
				}
			}
			return cmp.Or(ctx.Err(), c.List(ctx, list, opts...))
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			write := obj.GetName() + "=" + obj.GetLabels()[rollouts.LabelInstanceID]
			err := cmp.Or(ctx.Err(), c.Patch(ctx, obj, patch, opts...))
			if err == nil {
				written = append(written, write)
			}
			return err
		},
	}).Build()
	m := &mover{options: &options{adopt: true, instanceID: "new", settle: time.Millisecond}, client: c}
	err := m.moveRollouts(ctx, []*object{{ObjectMeta: named("web", "")}})
	return strings.Join(written, " "), err
}

const (
	allTaken     = "web=new.moving experiment=new.moving run=new.moving "
	allAdopted   = allTaken + "run=new experiment=new web=new"
	allGivenBack = allTaken + "run= experiment= web="
	webGivenBack = "web=new.moving web="
)

func TestAdoptWaitsForWhatControllersWrite(t *testing.T) {
	web, run := &rollouts.Rollout{ObjectMeta: named("web", "")}, &rollouts.AnalysisRun{ObjectMeta: named("run", "")}
	for name, c := range map[string]struct {
		object client.Object
		// patch is made again and again with a rising number, which stops at last if that is set.
		patch           string
		last            int
		writes, failure string
	}{
		"an autoscaler":        {web, `{"spec":{"replicas":%d}}`, 0, allAdopted, ""},
		"another annotation":   {web, `{"metadata":{"annotations":{"example.com/seen":"%d"}}}`, 0, allAdopted, ""},
		"another Rollout":      {&rollouts.Rollout{ObjectMeta: named("other", "")}, `{"status":{"replicas":%d}}`, 0, allAdopted, ""},
		"a reconcile's end":    {web, `{"status":{"replicas":%d}}`, 4, allAdopted, ""},
		"a Rollout's status":   {web, `{"status":{"replicas":%d}}`, 0, webGivenBack, "still writes rollout shop/web"},
		"a Rollout's revision": {web, `{"metadata":{"annotations":{"rollout.argoproj.io/revision":"%d"}}}`, 0, webGivenBack, "still writes rollout shop/web"},
		"a run's status":       {run, `{"status":{"message":"%d"}}`, 0, allGivenBack, "still writes analysisrun shop/run"},
		"the instance id": {
			web, `{"metadata":{"labels":{"` + rollouts.LabelInstanceID + `":"old-%d"}}}`, 1, webGivenBack, "has changed the instance id of rollout shop/web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			writes, err := adoptWeb(t.Context(), t, func(api client.Client, n int) error {
				return api.Patch(t.Context(), c.object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, c.patch, min(n, cmp.Or(c.last, n)))))
			})
			if writes != c.writes || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Errorf("wrote %q with the error %v; want %q and %q", writes, err, c.writes, c.failure)
			}
		})
	}
}

func TestAdoptPassesOverAChildThatIsDeletedMeanwhile(t *testing.T) {
	writes, err := adoptWeb(t.Context(), t, func(c client.Client, _ int) error {
		return c.DeleteAllOf(t.Context(), &rollouts.AnalysisRun{}, client.InNamespace("shop"), client.HasLabels{rollouts.LabelInstanceID})
	})
	if want := allTaken + "experiment=new web=new"; writes != want || err != nil {
		t.Errorf("wrote %q with the error %v; want %q", writes, err, want)
	}
}

func TestAdoptGivesBackAfterAFailureOrAnInterrupt(t *testing.T) {
	refused := errors.New("refused")
	if writes, err := adoptWeb(t.Context(), t, func(client.Client, int) error { return refused }); writes != webGivenBack || !errors.Is(err, refused) {
		t.Errorf("after a failure: wrote %q with the error %v", writes, err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if writes, err := adoptWeb(ctx, t, func(client.Client, int) error { interrupt(); return nil }); writes != webGivenBack || !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: wrote %q with the error %v", writes, err)
	}
}
