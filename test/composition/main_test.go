// Package composition tests Compositions against a real API server and a fleet of real processes.
package composition

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	synthesisNamespace = "flotilla-synthesis"
	cooldown           = 500 * time.Millisecond
	concurrency        = 6
	failureLimit       = 2
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	crds, err := enoCRDs()
	if err != nil {
		log.Fatal(err)
	}
	bed.Main(m, testbed.Options{
		Level: testbed.Controllers, Audit: true, Replicas: 4, NoCRDs: len(crds) > 0,
		Schemes: []func(*runtime.Scheme) error{enov1.AddToScheme},
		Manifests: append(crds,
			symphonyCRD,
			"{apiVersion: v1, kind: Namespace, metadata: {name: flotilla-synthesis}}",
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: flotilla-synthesis, namespace: flotilla-synthesis}}",
		),
		Args: []string{
			"--controllers=composition", "--executor-image=flotilla:test", "--rollout-cooldown=" + cooldown.String(),
			fmt.Sprint("--concurrency-limit=", concurrency), fmt.Sprint("--rollout-failure-limit=", failureLimit),
		},
	})
}

// enoCRDs has the tests run on Eno's own CRDs if FLOTILLA_ENO names a checkout of it.
func enoCRDs() (crds []string, err error) {
	eno := os.Getenv("FLOTILLA_ENO")
	if eno == "" {
		return nil, nil
	}
	for _, kind := range []string{"compositions", "resourceslices", "synthesizers"} {
		text, err := os.ReadFile(filepath.Join(eno, "api/v1/config/crd", "eno.azure.io_"+kind+".yaml"))
		if err != nil {
			return nil, err
		}
		crds = append(crds, string(text))
	}
	return crds, nil
}

// echoItems is a synthesizer whose output is its Composition's variable ITEMS.
const echoItems = `printf '{"kind":"ResourceList","items":[%s]}' "$ITEMS"`

// A scene is a test's namespace, and a Synthesizer of the same name.
type scene struct {
	*testing.T
	ns      string
	kubelet *kubelet
}

func newScene(t *testing.T, script string, refs ...enov1.Ref) scene {
	t.Helper()
	s := scene{T: t, ns: bed.Namespace(t)}
	s.kubelet = startKubelet(t, s.ns)
	s.create(&enov1.Synthesizer{
		ObjectMeta: metav1.ObjectMeta{Name: s.ns},
		Spec:       enov1.SynthesizerSpec{Image: "shell:1", Command: []string{"sh", "-c", script}, Refs: refs},
	})
	// Or one that fails would go on using tickets and the CPU.
	t.Cleanup(func() { testbed.Must(t, bed.Client.Delete(context.WithoutCancel(t.Context()), s.synthesizer())) })
	return s
}

func (s scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.ns, Name: name}
}

func (s scene) synthesizer() *enov1.Synthesizer {
	return &enov1.Synthesizer{ObjectMeta: metav1.ObjectMeta{Name: s.ns}}
}

func (s scene) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: s.meta(name)}
}

// composition returns a Composition for which echoItems gives the items.
func (s scene) composition(name string, items ...string) *enov1.Composition {
	return &enov1.Composition{ObjectMeta: s.meta(name), Spec: enov1.CompositionSpec{
		Synthesizer:  enov1.SynthesizerRef{Name: s.ns},
		SynthesisEnv: []enov1.EnvVar{{Name: "ITEMS", Value: strings.Join(items, ",")}},
	}}
}

// item returns a ConfigMap's manifest, with a value under the key "v" and Eno's annotations as name=value.
func (s scene) item(name, value string, annotations ...string) string {
	cm := s.configMap(name)
	cm.APIVersion, cm.Kind, cm.Data = "v1", "ConfigMap", map[string]string{"v": value}
	for _, pair := range annotations {
		key, value, _ := strings.Cut(pair, "=")
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, enov1.Prefix+key, value)
	}
	return s.json(cm)
}

func (s scene) json(value any) string {
	text, err := json.Marshal(value)
	testbed.Must(s, err)
	return string(text)
}

func (s scene) create(objects ...client.Object) {
	s.Helper()
	for _, obj := range objects {
		testbed.Must(s, bed.Client.Create(s.Context(), obj))
	}
}

func (s scene) delete(obj client.Object) {
	s.Helper()
	testbed.Must(s, bed.Client.Delete(s.Context(), obj))
}

func (s scene) patch(obj client.Object, format string, args ...any) {
	s.Helper()
	bed.Patch(s, obj, fmt.Sprintf(format, args...))
}

func (s scene) setScript(script string) {
	s.Helper()
	s.patch(s.synthesizer(), `{"spec":{"command":["sh","-c",%s]}}`, s.json(script))
}

func (s scene) setItems(name string, items ...string) {
	s.Helper()
	s.patch(s.composition(name), `{"spec":%s}`, s.json(s.composition(name, items...).Spec))
}

// await waits until a Composition has dealt with its spec, and its "status: error" starts with status and holds the words.
func (s scene) await(name, status string, words ...string) (comp *enov1.Composition) {
	s.Helper()
	testbed.Eventually(s, name+" to be "+status, func() error {
		comp = &enov1.Composition{}
		if err := bed.Client.Get(s.Context(), client.ObjectKey{Namespace: s.ns, Name: name}, comp); err != nil {
			return err
		}
		summary, record := comp.Status.Simplified, comp.Status.CurrentSynthesis
		if status == enov1.StatusSynthesisBackoff {
			record = comp.Status.InFlightSynthesis
		}
		ok := summary != nil && summary.Status == status &&
			(record == nil || comp.DeletionTimestamp != nil || record.ObservedCompositionGeneration == comp.Generation)
		for _, word := range words {
			ok = ok && strings.Contains(summary.Error, word)
		}
		if !ok {
			return fmt.Errorf("its status is %s", s.json(comp.Status))
		}
		return nil
	})
	return comp
}

// holds checks a ConfigMap's value.
func (s scene) holds(name, want string) func() error {
	return func() error {
		cm := s.configMap(name)
		if err := bed.Client.Get(s.Context(), client.ObjectKeyFromObject(cm), cm); err != nil {
			return err
		}
		if cm.Data["v"] != want {
			return fmt.Errorf("ConfigMap %s holds %q, want %q", name, cm.Data["v"], want)
		}
		return nil
	}
}

func (s scene) now(checks ...func() error) {
	s.Helper()
	for _, check := range checks {
		testbed.Must(s, check())
	}
}

func (s scene) soon(checks ...func() error) {
	s.Helper()
	for _, check := range checks {
		testbed.Eventually(s, "the cluster to follow", check)
	}
}
