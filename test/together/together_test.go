// Package together_test runs examples/together, in which four controllers make one release.
package together_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
	"github.com/flotilla-dev/flotilla/test/testbed/registrytest"
)

func TestAPushedImageIsReleasedWhileTheFleetScales(t *testing.T) {
	bed := testbed.New(t, apptest.With(testbed.Options{
		Level: testbed.SimulatedNodes, Replicas: 2, Args: []string{"--image-import-interval=1s"},
		Schemes: []func(*runtime.Scheme) error{rollouts.AddToScheme},
	}))
	registry := registrytest.New(t)
	app := &apptest.App{T: t, Bed: bed, Repo: gittest.New(t), Name: "shop", Control: apptest.ControlNamespace, Namespace: "shop"}
	local := strings.NewReplacer("registry.example.com", registry.Host, "https://git.example.com/shop.git", app.Repo.URL,
		"{scheduled: true}", "{scheduled: true, insecure: true}")
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join("../../examples/together", name))
		testbed.Must(t, err)
		return local.Replace(string(data))
	}
	files := apptest.Files{}
	for _, name := range []string{"shop/analysis.yaml", "shop/imagestream.yaml", "shop/rollout.yaml"} {
		files[name] = read(name)
	}
	app.Repo.Commit(files)
	first := registry.Push("shop:live")
	bed.Apply(t, "", read("application.yaml"))
	awaitRelease(app, first)

	second := registry.Push("shop:live")
	for range 2 {
		_, err := bed.Fleet.Add()
		testbed.Must(t, err)
	}
	bed.Fleet.Live()[0].Terminate()
	ro := awaitRelease(app, second)
	testbed.Must(t, bed.Fleet.WaitBalanced(t.Context()))

	var runs rollouts.AnalysisRunList
	testbed.Must(t, bed.Client.List(t.Context(), &runs, client.InNamespace("shop"), client.MatchingLabels{"rollouts-pod-template-hash": ro.Status.StableRS}))
	if len(runs.Items) != 1 || runs.Items[0].Status.Phase != rollouts.AnalysisPhaseSuccessful {
		t.Fatalf("want one successful analysis of the release, got %+v", runs.Items)
	}
	var jobs batchv1.JobList
	testbed.Must(t, bed.Client.List(t.Context(), &jobs, client.InNamespace("shop")))
	ofRun := slices.DeleteFunc(jobs.Items, func(job batchv1.Job) bool { return job.OwnerReferences[0].UID != runs.Items[0].UID })
	if len(ofRun) != 1 {
		t.Errorf("the smoke test ran in %d Jobs", len(ofRun))
	}
	if history := app.Get().Status.History; len(history) != 1 {
		t.Errorf("the Application took the new image for drift: %+v", history)
	}
}

// awaitRelease waits until all pods run the image, and the Rollout and its Application say so.
func awaitRelease(app *apptest.App, image string) *rollouts.Rollout {
	app.T.Helper()
	ro := &rollouts.Rollout{}
	testbed.Eventually(app.T, "the release of "+image, func() error {
		var pods corev1.PodList
		if err := app.Bed.Client.List(app.T.Context(), &pods, client.InNamespace("shop"), client.MatchingLabels{"app": "shop"}); err != nil {
			return err
		}
		if err := app.Read("shop", ro); err != nil {
			return err
		}
		current := len(pods.Items) == 4 && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image != image })
		if !current || ro.Status.Phase != rollouts.RolloutPhaseHealthy {
			return fmt.Errorf("%d pods; the Rollout has %s and is %s: %s", len(pods.Items), ro.Spec.Template.Spec.Containers[0].Image, ro.Status.Phase, ro.Status.Message)
		}
		return nil
	})
	app.WaitStatus(applications.Synced, applications.HealthHealthy)
	return ro
}
