package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

const examplesInstance = "examples"

// examples are Argo Rollouts' own.
type examples struct {
	folder string
	// provider stands in for the outside host that one example names in a Secret.
	provider string
}

// refusedExamples has the field that each refusal names.
func refusedExamples() map[string]string {
	return map[string]string{
		"ambassador/rollout.yaml":                                          "trafficRouting.ambassador",
		"apisix/rollout.yaml":                                              "trafficRouting.apisix",
		"appmesh/canary-rollout.yaml":                                      "trafficRouting.appMesh",
		"traffic-management/rollout-linkerd.yaml":                          "trafficRouting.smi",
		"traffic-routing-experiment-step/rollout-smi-experiment-step.yaml": "trafficRouting.smi",
	}
}

func TestArgosExamplesRunOrAreRefusedByName(t *testing.T) {
	e := examples{folder: os.Getenv("FLOTILLA_ARGO_ROLLOUTS_EXAMPLES")}
	if e.folder == "" {
		t.Skip("set FLOTILLA_ARGO_ROLLOUTS_EXAMPLES to Argo Rollouts' examples folder")
	}
	routercrds.Need(t)
	t.Parallel()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"message": "It worked!"}`) }))
	t.Cleanup(provider.Close)
	e.provider = provider.URL
	bed.NewFleet(t, testbed.FleetOptions{Replicas: 2, Args: []string{"--instance-id", examplesInstance, "--controllers", "rollout,analysis,experiment"}})

	testbed.Must(t, fs.WalkDir(os.DirFS(e.folder), ".", func(name string, _ fs.DirEntry, err error) error {
		chart := name == "helm-blue-green"
		if err != nil || !chart && filepath.Ext(name) != ".yaml" {
			return err
		}
		t.Run(name, func(t *testing.T) { e.try(newApp(t), name) })
		if chart {
			return fs.SkipDir
		}
		return nil
	}))
}

func (e examples) read(t *testing.T, name string) string {
	if filepath.Ext(name) == "" {
		if _, err := os.Stat(filepath.Join(e.folder, name, "templates/_helpers.tpl")); err != nil {
			t.Skipf("this copy of the chart is incomplete: %v", err)
		}
		return bed.Helm(t, "template", "example", filepath.Join(e.folder, name)).OK(t)
	}
	text, err := os.ReadFile(filepath.Join(e.folder, name))
	testbed.Must(t, err)
	return string(text)
}

// apply leaves out the kinds of other projects that are not steered, and returns the rest.
func (e examples) apply(a *app, name string) (applied []*unstructured.Unstructured) {
	text := e.read(a.t, name)
	for document := range strings.SplitSeq(text, "\n---") {
		objects, err := testbed.Decode(document)
		if err != nil && strings.Contains(document, ": {{") {
			a.t.Logf("a document is not YAML, so that kubectl refuses it too: %v", err)
			continue
		}
		testbed.Must(a.t, err)
		for _, object := range objects {
			gvk := object.GroupVersionKind()
			if _, err := bed.Client.RESTMapper().RESTMapping(gvk.GroupKind()); err != nil || gvk.Kind == "Namespace" {
				continue
			}
			object.SetNamespace(a.ns)
			switch gvk.Kind {
			case "Secret":
				object.Object["data"], object.Object["stringData"] = nil, map[string]any{"secretUrl": e.provider}
			case "Rollout", "Experiment":
				object.SetLabels(map[string]string{v1alpha1.LabelInstanceID: examplesInstance})
			}
			testbed.Must(a.t, client.IgnoreAlreadyExists(bed.Client.Create(a.t.Context(), object, client.FieldValidation("Strict"))))
			applied = append(applied, object)
		}
	}
	return applied
}

func (e examples) try(a *app, name string) {
	if !strings.HasSuffix(name, "analysis-templates.yaml") {
		e.apply(a, "analysis-templates.yaml")
		e.apply(a, "cluster-analysis-templates.yaml")
	}
	for _, object := range e.apply(a, name) {
		a.name = object.GetName()
		switch field := refusedExamples()[name]; {
		case object.GetKind() == "Experiment":
			a.expectJSON("argoproj.io/v1alpha1 Experiment "+a.name, `[.status | .phase, .analysisRuns[].phase]`, "[Running,Successful,Successful]")
		case object.GetKind() != "Rollout":
		case field != "":
			a.await("Degraded", "InvalidSpec", field)
		default:
			a.await("Healthy")
			a.cli("set-image "+a.name+" *=example:2", 0)
			a.seeThrough()
		}
	}
}

// seeThrough does what an example leaves to its reader: it ends each pause, and each Experiment that has no end.
func (a *app) seeThrough() {
	testbed.Within(a.t, 2*time.Minute, "the release", func() error {
		state, status := a.state(), a.get().Status
		var experiment v1alpha1.Experiment
		_ = bed.Client.Get(a.t.Context(), a.key(cmp.Or(status.Canary.CurrentExperiment, "none")), &experiment) // there may be none
		analysing := len(experiment.Status.AnalysisRuns) < len(experiment.Spec.Analyses) ||
			slices.ContainsFunc(experiment.Status.AnalysisRuns, func(run v1alpha1.ExperimentAnalysisRunStatus) bool { return !run.Phase.Completed() })
		switch {
		case strings.HasPrefix(state, "Healthy"):
			return nil
		case strings.Contains(state, "Inconclusive") || strings.HasPrefix(state, "Degraded"):
			a.t.Fatal(state)
		case strings.HasPrefix(state, "Paused"):
			a.promote()
		case experiment.Status.Phase == v1alpha1.AnalysisPhaseRunning && experiment.Status.AvailableAt != nil && !analysing:
			bed.Patch(a.t, &experiment, `{spec: {terminate: true}}`)
		}
		return errors.New(state)
	})
}
