package diff

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/manifest"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

const (
	pod     = "apiVersion: v1, kind: Pod"
	secret  = "apiVersion: v1, kind: Secret"
	custom  = "apiVersion: example.com/v1, kind: Widget"
	config  = "apiVersion: apps.openshift.io/v1, kind: DeploymentConfig"
	stream  = "apiVersion: image.openshift.io/v1, kind: ImageStream"
	role    = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole"
	webhook = "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration"
	service = "apiVersion: v1, kind: Service"
)

func parse(t rapid.TB, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	if !strings.Contains(fields, "metadata:") {
		fields += ", metadata: {name: x}"
	}
	objects, err := manifest.Parse([]byte("---\n{" + kind + ", " + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

// applied returns live with the record of an apply of last.
func applied(t rapid.TB, last, live *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	record, err := last.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	live = live.DeepCopy()
	apply.Annotate(live, "kubectl.kubernetes.io/last-applied-configuration", string(record))
	return live
}

func rules(t rapid.TB, ignore ...v1alpha1.ResourceIgnoreDifferences) *Rules {
	t.Helper()
	r, err := NewRules(&settings.Settings{}, ignore)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func change(desired, live *unstructured.Unstructured) apply.Change {
	return apply.Change{Desired: desired, Live: live, Last: apply.LastApplied(live), Manager: "us"}
}

func containers(list string) string { return "spec: {containers: [" + list + "]}" }

func TestPredict(t *testing.T) {
	const trigger = "triggers: [{type: ImageChange, imageChangeParams: {containerNames: [a]%s}}]"
	triggered := func(last, list string) string {
		return "spec: {" + fmt.Sprintf(trigger, last) + ", template: {" + containers(list) + "}}"
	}
	const annotated = `metadata: {name: x, namespace: ns, annotations: {image.openshift.io/triggers: '[{"fieldPath": "spec.containers[?(@.name==\"a\")].image", "from": {"kind": "ImageStreamTag", "name": "a:b"}}]'}}, `
	paused := strings.Replace(annotated, `{"fieldPath"`, `{"paused": true, "fieldPath"`, 1)
	spaced := strings.NewReplacer("==", " == ", `"spec.`, `".spec.`).Replace(annotated)
	refused := strings.Replace(annotated, "ImageStreamTag", "Secret", 1)
	const added = `metadata: {name: x, annotations: {flotilla.dev/added-tags: '[{"name": "b"}]'}}, spec: {tags: [{name: a}, {name: b}]}`
	for name, c := range map[string]struct {
		kind, last, desired, live string
		modified                  bool
	}{
		"a changed value":         {custom, "", "spec: {a: 2}", "spec: {a: 1}", true},
		"a field of others":       {custom, "", "spec: {a: 1}", "spec: {a: 1, b: 1}", false},
		"a field that was ours":   {custom, "spec: {a: 1, b: 1}", "spec: {a: 1}", "spec: {a: 1, b: 1}", true},
		"status":                  {custom, "", "status: {a: 1}", "status: {a: 2}", false},
		"slot labels":             {custom, "", "metadata: {name: x, labels: {flotilla.dev/slot: '1'}}", "metadata: {name: x, labels: {flotilla.dev/app-slot: '2'}}", false},
		"a field in a list item":  {custom, "", "spec: {l: [{a: 1}]}", "spec: {l: [{a: 1, b: 1}]}", true},
		"an operator's spelling":  {custom, "", "spec: {l: [{limits: {cpu: 0.5}}]}", "spec: {l: [{limits: {cpu: 500m}}]}", false},
		"a null that is new":      {custom, "spec: {}", "spec: {a: null}", "spec: {}", true},
		"a null over others'":     {custom, "", "spec: {replicas: null}", "spec: {replicas: 3}", false},
		"a large number":          {custom, "", "spec: {a: 9007199254740993}", "spec: {a: 9007199254740992}", true},
		"a filled empty list":     {pod, "", "spec: {tolerations: []}", "spec: {tolerations: [{operator: Exists}]}", true},
		"a filled null list":      {pod, "", "spec: {tolerations: null}", "spec: {tolerations: [{operator: Exists}]}", true},
		"a filled empty text":     {pod, "", containers("{name: a, env: [{name: A, value: ''}]}"), containers("{name: a, env: [{name: A, value: b}]}"), true},
		"a list stored as null":   {role, "", "rules: []", "rules: null", false},
		"aggregated rules":        {role, "", "aggregationRule: {}, rules: []", "aggregationRule: {}, rules: [{verbs: [get]}]", false},
		"an injected CA":          {webhook, "", "webhooks: [{name: a, clientConfig: {caBundle: ''}}]", "webhooks: [{name: a, clientConfig: {caBundle: Yg==}}]", false},
		"the last label of ours":  {pod, "metadata: {name: x, labels: {a: b}}", "spec: {}", "metadata: {name: x, labels: {c: d}}, spec: {}", false},
		"a record of nonsense":    {pod, "spec: {containers: [[1], 2, null], volumes: {a: 1}}", containers("{name: a}"), containers("{name: a}"), false},
		"a trigger with spaces":   {pod, "", spaced + containers("{name: a, image: blank}"), spaced + containers("{name: a, image: i}"), false},
		"a refused trigger":       {pod, "", refused + containers("{name: a, image: j}"), refused + containers("{name: a, image: i}"), true},
		"a field left an item":    {custom, "spec: {l: [{a: 1, b: 1}]}", "spec: {l: [{a: 1}]}", "spec: {l: [{a: 1, b: 1}]}", true},
		"a longer plain list":     {custom, "", "spec: {l: [1]}", "spec: {l: [1, 2]}", true},
		"finalizers of others":    {custom, "", "metadata: {name: x, finalizers: [a/a]}", "metadata: {name: x, finalizers: [b/b, a/a]}", false},
		"an injected container":   {pod, "", containers("{name: a}"), containers("{name: proxy}, {name: a}"), false},
		"a removed container":     {pod, containers("{name: a}, {name: b}"), containers("{name: a}"), containers("{name: a}, {name: b}"), true},
		"reordered variables":     {pod, "", containers("{name: a, env: [{name: A}, {name: B}]}"), containers("{name: a, env: [{name: B}, {name: A}]}"), true},
		"quantities":              {pod, "", containers("{name: a, resources: {limits: {cpu: 0.5}}}"), containers("{name: a, resources: {limits: {cpu: 500m}}}"), false},
		"empty values":            {pod, "", "spec: {hostNetwork: false, volumes: [], nodeName: '', priority: null}", "spec: {priority: 0}", false},
		"false against true":      {pod, "", "spec: {hostNetwork: false}", "spec: {hostNetwork: true}", true},
		"one port for TCP, UDP":   {service, "", "spec: {ports: [{port: 53}, {port: 53, protocol: UDP}]}", "spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}", false},
		"stringData":              {secret, "", "stringData: {a: b}", "data: {a: Yg==}", false},
		"changed stringData":      {secret, "", "stringData: {a: c}", "data: {a: Yg==}", true},
		"a trigger's image":       {config, "", triggered("", "{name: a, image: ' '}"), triggered(", lastTriggeredImage: i", "{name: a, image: i}"), false},
		"an image beside it":      {config, "", triggered("", "{name: a}, {name: b, image: j}"), triggered("", "{name: a, image: i}, {name: b, image: i}"), true},
		"an annotation's trigger": {pod, "", annotated + containers("{name: a, image: blank}"), annotated + containers("{name: a, image: i}"), false},
		"a paused trigger":        {pod, "", paused + containers("{name: a, image: pinned}"), paused + containers("{name: a, image: i}"), true},
		"an added tag":            {stream, "", "spec: {tags: [{name: a}]}", added, false},
		"a tag beside it":         {stream, "", "spec: {tags: [{name: c}]}", added, true},
		"a declared added tag":    {stream, "", "spec: {tags: [{name: a}, {name: b, reference: true}]}", added, true},
	} {
		desired := parse(t, c.kind, c.desired)
		last := desired
		if c.last != "" {
			last = parse(t, c.kind, c.last)
		}
		if got, err := rules(t).Predict(change(FoldSecret(desired), applied(t, FoldSecret(last), parse(t, c.kind, c.live)))); err != nil || got.Modified != c.modified {
			t.Errorf("%s: modified %t, predicted %v, error %v", name, got.Modified, got.Predicted, err)
		}
	}
}

func TestRespectCarriesOnlyWhatIsMatched(t *testing.T) {
	for query, c := range map[string]struct{ desired, live, want string }{
		".spec.replicas":                   {"spec: {replicas: 1, a: 2}", "spec: {replicas: 5, a: 1}", "spec: {replicas: 5, a: 2}"},
		".spec.theirs":                     {"spec: {a: 1}", "spec: {theirs: 1}", "spec: {a: 1}"},
		".spec.absent[].x":                 {"spec: {a: 2}", "spec: {a: 1}", "spec: {a: 2}"},
		`.spec.l[] | select(.name == "b")`: {"spec: {l: [{name: a, v: 2}]}", "spec: {l: [{name: a, v: 1}, {name: b}]}", "spec: {l: [{name: a, v: 2}, {name: b}]}"},
		".spec.containers[].image": {
			containers("{name: new, image: git}, {name: a, image: git, args: [b]}"), containers("{name: a, image: live}"),
			containers("{name: new, image: git}, {name: a, image: live, args: [b]}"),
		},
	} {
		r := rules(t, v1alpha1.ResourceIgnoreDifferences{Group: "*", Kind: "*", JQPathExpressions: []string{query}})
		if got, err := r.Respect(parse(t, custom, c.desired), parse(t, custom, c.live), true); err != nil || !reflect.DeepEqual(got, parse(t, custom, c.want)) {
			t.Errorf("%s: got %v, error %v", query, got, err)
		}
	}
}

func TestServerSideLeavesOutWhatWebhooksAdd(t *testing.T) {
	live, answer := parse(t, pod, containers("{name: a}")), parse(t, pod, containers("{name: a}, {name: proxy}"))
	for _, mutations := range []bool{false, true} {
		if got, err := rules(t).Judge(change(live, live), answer, mutations); err != nil || got.Modified != mutations {
			t.Errorf("with mutations %t: modified %t, error %v", mutations, got.Modified, err)
		}
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for want, rule := range map[string]v1alpha1.ResourceIgnoreDifferences{
		"spec/replicas": {JSONPointers: []string{"spec/replicas"}},
		".spec[":        {JQPathExpressions: []string{".spec["}},
	} {
		if _, err := NewRules(&settings.Settings{}, []v1alpha1.ResourceIgnoreDifferences{rule}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
	endless := rules(t, v1alpha1.ResourceIgnoreDifferences{Group: "*", Kind: "*", JQPathExpressions: []string{"until(false; .)"}})
	bounded.Run(t, func() {
		if _, err := endless.Predict(change(parse(t, custom, "spec: {a: 1}"), parse(t, custom, "spec: {a: 2}"))); err == nil {
			t.Error("an endless expression gave a verdict")
		}
	})
}

func pods(kind string) *rapid.Generator[*unstructured.Unstructured] {
	return rapid.Custom(func(t *rapid.T) *unstructured.Unstructured {
		var list []string
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t, "names") {
			fields := rapid.SampledFrom([]string{"", ", args: [x]", ", args: [x, z]", ", env: [{name: A, value: '1'}]", ", env: [{name: B}, {name: A}]", ", tty: true"})
			list = append(list, fmt.Sprintf("{name: %s, image: i%d%s}", name, rapid.IntRange(0, 1).Draw(t, "image"), fields.Draw(t, "fields")))
		}
		return parse(t, kind, containers(strings.Join(list, ", ")))
	})
}

func TestProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := pods(rapid.SampledFrom([]string{pod, custom}).Draw(t, "kind"))
		last, desired, other := objects.Draw(t, "last"), objects.Draw(t, "desired"), objects.Draw(t, "live")
		judge := func(r *Rules, desired, live *unstructured.Unstructured) Result {
			before := []*unstructured.Unstructured{desired.DeepCopy(), live.DeepCopy()}
			result, err := r.Predict(change(desired, live))
			if err != nil || !reflect.DeepEqual(before, []*unstructured.Unstructured{desired, live}) {
				t.Fatalf("error %v, or an argument has changed", err)
			}
			return result.Result
		}
		plain := rules(t)
		if modified := judge(plain, desired, applied(t, last, last)).Modified; modified == reflect.DeepEqual(last, desired) {
			t.Fatalf("modified is %t, with no one else writing", modified)
		}
		predicted := judge(plain, desired, applied(t, last, other)).Predicted
		if again := judge(plain, desired, applied(t, desired, predicted)); again.Modified {
			t.Fatalf("%v would be changed again, to %v", predicted, again.Predicted)
		}
		ignoring := rules(t, v1alpha1.ResourceIgnoreDifferences{Group: "*", Kind: "*", JQPathExpressions: []string{".spec.containers[].image"}})
		respected, err := ignoring.Respect(desired, other, true)
		if err != nil || judge(ignoring, desired, applied(t, respected, respected)).Modified {
			t.Fatalf("applying %v leaves drift; error %v", respected, err)
		}
	})
}
