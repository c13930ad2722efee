package composition

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// copyInput is a synthesizer that copies the last input's value into the ConfigMap named for its Composition.
const copyInput = `printf '{"kind":"ResourceList","items":[{"apiVersion":"v1","kind":"ConfigMap",
	"metadata":{"name":"%s","namespace":"%s"},"data":{"v":"%s"}}]}' \
	"$COMPOSITION_NAME" "$COMPOSITION_NAMESPACE" "$(sed -n 's/.*"data":{"v":"\([^"]*\)".*/\1/p')"`

func configMapRef(key string) enov1.Ref {
	return enov1.Ref{Key: key, Resource: enov1.ResourceRef{Version: "v1", Kind: "ConfigMap"}}
}

// bound returns a Composition that binds each key to the ConfigMap of that name.
func (s scene) bound(name string, keys ...string) *enov1.Composition {
	comp := s.composition(name)
	for _, key := range keys {
		comp.Spec.Bindings = append(comp.Spec.Bindings, enov1.Binding{Key: key, Resource: enov1.ResourceBinding{Namespace: s.ns, Name: key}})
	}
	return comp
}

func (s scene) setInput(name, value, revision string) {
	s.Helper()
	bed.Apply(s, s.ns, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {eno.azure.io/revision: %q}}, data: {v: %q}}`,
		name, revision, value))
}

func (s scene) noLeftovers() error {
	labels := client.MatchingLabels{enov1.Prefix + "composition-namespace": s.ns}
	for _, kind := range []string{"PodList", "SecretList"} {
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
		if err := bed.Client.List(s.Context(), list, client.InNamespace(synthesisNamespace), labels); err != nil || len(list.Items) > 0 {
			return fmt.Errorf("the %s has %d items (%w)", kind, len(list.Items), err)
		}
	}
	return nil
}

func TestProtocol(t *testing.T) {
	t.Parallel()
	seen := filepath.Join(t.TempDir(), "seen")
	optional, implied := configMapRef("absent"), enov1.Ref{Key: "ns", Resource: enov1.ResourceRef{Kind: "Namespace", Name: "default"}}
	optional.Optional = true
	s := newScene(t, `{ cat; echo "$COMPOSITION_NAME $IMAGE $TEXT"; } >`+seen+`; echo '{"kind":"ResourceList","results":[{"severity":"info","message":"hello"}]}'`,
		implied, optional, configMapRef("config"))
	s.setInput("config", "1", "")
	comp := s.bound("app", "config", "absent", "unused")
	comp.Spec.SynthesisEnv = []enov1.EnvVar{{Name: "IMAGE", Value: "shadowed"}, {Name: "TEXT", Value: "$(IMAGE) $$"}}
	s.create(comp)

	record := s.await("app", enov1.StatusReady).Status.CurrentSynthesis
	if len(record.InputRevisions) != 2 || len(record.Results) != 1 || record.Results[0].Message != "hello" || record.Attempts != 1 {
		t.Errorf("the record is %s", s.json(record))
	}
	text, err := os.ReadFile(seen)
	testbed.Must(t, err)
	rest := string(text)
	for _, want := range []string{
		`"kind":"ResourceList"`, `"eno.azure.io/input-key":"ns"`, `"data":{"v":"1"}`, `"eno.azure.io/input-key":"config"`,
		`"optionalRefs":["absent"]`, "}\napp shell:1 $(IMAGE) $$\n",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found || strings.Count(string(text), "\n") != 2 {
			t.Fatalf("%s is not in its place in\n%s", want, text)
		}
	}
	s.soon(s.noLeftovers)
}

func TestInputs(t *testing.T) {
	t.Parallel()
	s := newScene(t, copyInput, configMapRef("first"), configMapRef("second"))
	s.setInput("first", "", "1")
	s.create(s.bound("app", "first", "second"))
	s.await("app", enov1.StatusMissingInputs, `"second"`)
	s.setInput("second", "one", "1")
	s.soon(s.holds("app", "one"))

	s.setInput("second", "two", "2")
	s.await("app", enov1.StatusMismatchedInputs, "revision 1")
	s.now(s.holds("app", "one"))
	s.setInput("first", "", "2")
	s.soon(s.holds("app", "two"))

	s.setInput("second", "same revision", "2")
	uuid := s.await("app", enov1.StatusReady).Status.CurrentSynthesis.UUID
	s.patch(s.composition("app"), `{"metadata":{"annotations":{"eno.azure.io/force-resynthesis":%q}}}`, uuid)
	s.soon(s.holds("app", "same revision"), s.noLeftovers)
	if n := len(s.kubelet.seen()); n != 3 {
		t.Errorf("%d syntheses ran, want 3", n)
	}
}

func TestFailuresAreNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	for name, tc := range map[string]struct{ script, want string }{
		"exit":   {"exit 7", "exit status 7"},
		"yaml":   {"echo kind: ResourceList", "not valid JSON"},
		"huge":   {"yes", "limit of 16 MiB"},
		"result": {`echo '{"results":[{"severity":"error","message":"replicas must be positive"}]}'`, "replicas must be positive"},
		"patch":  {`echo '{"items":[{"apiVersion":"eno.azure.io/v1","kind":"Patch","metadata":{"name":"a"}}]}'`, "Patch is not supported"},
	} {
		comp := s.composition(name)
		comp.Spec.SynthesisEnv = []enov1.EnvVar{{Name: "SCRIPT", Value: tc.script}}
		s.setScript(`eval "$SCRIPT"`)
		s.create(comp)
		s.await(name, enov1.StatusSynthesisBackoff, tc.want)
		s.delete(comp)
	}
	s.soon(s.noLeftovers)
}

func TestTimeoutAndRetry(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.patch(s.synthesizer(), `{"spec":{"image":"absent","podTimeout":"3s","execTimeout":"3s"}}`)
	s.create(s.composition("app", s.item("out", "1")))
	first := s.await("app", enov1.StatusSynthesisBackoff, "Timeout after 3s").Status.InFlightSynthesis
	s.soon(func() error {
		if next := s.await("app", enov1.StatusSynthesizing, "ErrImagePull").Status.InFlightSynthesis; next.Attempts <= first.Attempts || next.UUID == first.UUID {
			return fmt.Errorf("%s follows %s", s.json(next), s.json(first))
		}
		return nil
	})
	s.patch(s.synthesizer(), `{"spec":{"image":"shell:1","podTimeout":null,"execTimeout":null}}`)
	s.soon(s.holds("out", "1"), s.noLeftovers)
}

func TestMissingSynthesizer(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.delete(s.synthesizer())
	selecting := s.composition("selecting")
	selecting.Spec.Synthesizer = enov1.SynthesizerRef{LabelSelector: &metav1.LabelSelector{}}
	s.create(s.composition("app"), selecting)
	s.await("selecting", enov1.StatusMissingSynthesizer, "labelSelector is not supported")
	s.await("app", enov1.StatusMissingSynthesizer, s.ns)
	bed.Apply(t, "", fmt.Sprintf(`{apiVersion: eno.azure.io/v1, kind: Synthesizer, metadata: {name: %s}, spec: {image: x, command: [sh, -c, %q]}}`, s.ns, echoItems))
	s.await("app", enov1.StatusReady)
}

func TestDependencies(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	needing := func(comp *enov1.Composition, other string) *enov1.Composition {
		comp.Spec.DependsOn = []enov1.Dependency{{Namespace: s.ns, Name: other}}
		return comp
	}
	s.create(needing(s.composition("hen"), "egg"), needing(s.composition("egg"), "hen"), needing(s.composition("app", s.item("app", "1")), "db"))
	s.await("hen", enov1.StatusWaitingOnDependencies, "CircularDependency")
	s.await("app", enov1.StatusWaitingOnDependencies, "DependencyNotFound")
	s.create(s.composition("db", s.item("db", "1", "readiness=has(self.data.up)")))
	s.await("db", enov1.StatusNotReady)
	s.await("app", enov1.StatusWaitingOnDependencies, "DependencyNotReady")
	s.patch(s.configMap("db"), `{"data":{"up":"yes"}}`)
	s.await("app", enov1.StatusReady)

	s.delete(s.composition("db"))
	s.await("db", enov1.StatusWaitingOnDependents, "app")
	s.now(s.holds("db", "1"))
	s.delete(s.composition("app"))
	s.delete(s.composition("hen"))
	s.soon(bed.Absent(s, s.composition("db")), bed.Absent(s, s.configMap("db")), bed.Absent(s, s.composition("hen")))
}

func TestDeletedSliceIsMadeAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.create(s.composition("app", s.item("out", "1")))
	before := s.await("app", enov1.StatusReady).Status.CurrentSynthesis
	slice := &enov1.ResourceSlice{ObjectMeta: s.meta(before.ResourceSlices[0].Name)}
	s.delete(slice)
	s.soon(bed.Absent(s, slice))
	if after := s.await("app", enov1.StatusReady).Status.CurrentSynthesis; after.UUID == before.UUID || len(after.ResourceSlices) != 1 {
		t.Errorf("%s follows %s", s.json(after), s.json(before))
	}
}

func TestSecretsStayOutOfStatusesAndLogs(t *testing.T) {
	t.Parallel()
	s := newScene(t, `printf '{"items":[{"apiVersion":"v1","kind":"Secret","metadata":{"name":"s","namespace":"%s"},"stringData":{"pin":%d}}]}' $COMPOSITION_NAMESPACE $((86753*100+9))`)
	s.create(s.composition("app"))
	comp := s.await("app", enov1.StatusReconciling, "Secret "+s.ns+"/s")
	text := s.json(comp.Status) + s.json(bed.Events(t, s.ns))
	for _, replica := range bed.Fleet.All() {
		text += replica.Log()
	}
	if strings.Contains(text, "8675309") {
		t.Errorf("the Secret's value shows: %s", s.json(comp.Status))
	}
	s.delete(comp)
	s.soon(bed.Absent(s, comp))
}
