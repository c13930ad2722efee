package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// world has a registry in which each name stands for a digest.
type world struct {
	Observed
	now      time.Time
	registry map[string]string
	asked    int
}

func newWorld(spec string) *world {
	w := &world{registry: map[string]string{"r/app:1": "one", "r/app:2": "two"}}
	w.Stream, w.now, w.Interval, w.History = &isv1.ImageStream{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), time.Minute, 3
	w.Stream.Namespace, w.Stream.Name = "shop", "app"
	w.edit(spec)
	return w
}

func (w *world) edit(spec string) {
	if err := yaml.Unmarshal([]byte(spec), &w.Stream.Spec); err != nil {
		panic(err)
	}
}

// settle reconciles until nothing changes, and returns the last plan.
func (w *world) settle() plan.Plan[Status] {
	for {
		w.Fetched, w.Copied = map[Fetch]Result{}, map[Copy]Result{}
		fetches, copies := Wanted(w.Observed, w.now)
		for _, fetch := range fetches {
			w.asked++
			switch digest := w.registry[fetch.Name]; {
			case fetch.List && fetch.Name == "r/app":
				w.Fetched[fetch] = Result{Tags: []string{"1", "2"}}
			case digest == "":
				w.Fetched[fetch] = Result{Failure: &Failure{"NotFound", "gone"}}
			default:
				w.Fetched[fetch] = Result{PullSpec: digest, Digest: digest}
			}
		}
		for _, c := range copies {
			w.Copied[c] = c.From(w.Stream)
		}
		p := Decide(w.Observed, w.now)
		for _, action := range p.Actions {
			annotations, _ := action.Change.(plan.Annotate)
			for key, value := range annotations {
				metav1.SetMetaDataAnnotation(&w.Stream.ObjectMeta, key, value)
			}
		}
		if cmp.Equal(*p.Status, w.Stream.Status) {
			return p
		}
		w.Stream.Status = *p.Status
	}
}

// tags prints each tag as name=newest,older!reason, and then the stream's conditions.
func (w *world) tags() string {
	var words []string
	for _, history := range w.Stream.Status.Tags {
		var images []string
		for _, item := range history.Items {
			images = append(images, item.DockerImageReference)
		}
		word := history.Tag + "=" + strings.Join(images, ",")
		for _, condition := range history.Conditions {
			word += "!" + condition.Reason
		}
		words = append(words, word)
	}
	for _, condition := range w.Stream.Status.Conditions {
		words = append(words, condition.Type)
	}
	return strings.Join(words, " ")
}

func docker(tag, name, more string) string {
	return fmt.Sprintf("{name: %s, from: {kind: DockerImage, name: %q}, %s}", tag, name, more)
}

func follows(tag, name string) string {
	return fmt.Sprintf("{name: %s, from: {kind: ImageStreamTag, name: %q}}", tag, name)
}

func tags(list ...string) string { return "tags: [" + strings.Join(list, ",") + "]" }

func TestSpecs(t *testing.T) {
	a1, a2 := docker("a", "r/app:1", ""), docker("a", "r/app:2", "")
	for _, test := range []struct {
		specs []string
		want  string
	}{
		{[]string{tags(a1), tags(a2)}, "a=two,one"},
		{[]string{tags(a1), tags(docker("a", "r/app:9", ""))}, "a=one!NotFound"},
		{[]string{tags(a1), tags()}, ""},
		{[]string{tags(docker("a", "r/app:9", "reference: true"))}, "a=r/app:9"},
		{[]string{tags(follows("c", "app:b"), follows("b", "a"), a1), tags(follows("c", "app:b"), follows("b", "a"), a2)}, "a=two,one b=two,one c=two,one"},
		{[]string{tags(follows("a", "b"), follows("b", "a"), follows("c", "d"))}, "a=!Invalid b=!Invalid c=!NotFound"},
		{[]string{tags(a1, `{name: b, from: {kind: ImageStreamImage, name: app@one}}`), tags(a2, `{name: b, from: {kind: ImageStreamImage, name: app@one}}`)}, "a=two,one b=one"},
		{[]string{tags(a1, `{name: b, from: {kind: Secret, name: x}}`, `{name: c}`)}, "a=one b=!Invalid"},
		{[]string{tags(a1), tags(a2, a2)}, "a=one InvalidSpec"},
		{[]string{tags(a1), tags(docker("a", "r/app:2", "pinned: true"))}, "a=one InvalidSpec"},
		{[]string{"{lookupPolicy: {local: true}, " + tags(a1) + "}"}, "a=one LocalLookup"},
		{[]string{"{dockerImageRepository: r/app, " + tags(docker("'2'", "r/app:1", "")) + "}"}, "1=one 2=one"},
		{[]string{"dockerImageRepository: r/app", "dockerImageRepository: r/typo"}, "1=one 2=two RepositoryListed"},
		{[]string{"dockerImageRepository: r/typo", "{}"}, ""},
	} {
		w := newWorld("{}")
		for _, spec := range test.specs {
			w.edit(spec)
			w.settle()
		}
		if got := w.tags(); got != test.want {
			t.Errorf("%q: got %q, want %q", test.specs, got, test.want)
		}
	}
}

func TestAddedTagsOutliveAnApply(t *testing.T) {
	a1 := docker("a", "r/app:1", "")
	apply := func(list ...string) func(*world) { return func(w *world) { w.edit(tags(list...)) } }
	edit := func(change func(*isv1.ImageStream)) func(*world) {
		return func(w *world) {
			if err := imagetag.Change(w.Stream, func(s *isv1.ImageStream) error { change(s); return nil }); err != nil {
				t.Fatal(err)
			}
		}
	}
	point := func(tag, image string) func(*world) {
		return edit(func(s *isv1.ImageStream) {
			imagetag.SpecTag(s, tag).From = &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: image}
		})
	}
	removeLast := edit(func(s *isv1.ImageStream) { s.Spec.Tags = s.Spec.Tags[:len(s.Spec.Tags)-1] })
	for name, test := range map[string]struct {
		steps []func(*world)
		want  string
	}{
		"applied again":          {[]func(*world){point("b", "r/app:2"), apply(a1)}, "a=one b=two,one"},
		"named without a source": {[]func(*world){apply(a1, "{name: b}")}, "a=one b=one"},
		"deleted":                {[]func(*world){apply(a1), removeLast}, "a=one"},
		"declared, then dropped": {[]func(*world){apply(a1, docker("b", "r/app:2", "")), apply(a1)}, "a=one b=two,one"},
		"the manifest's own tag": {[]func(*world){point("a", "r/app:2"), apply()}, "b=one"},
		"an unreadable record":   {[]func(*world){apply(a1), func(w *world) { w.Stream.Annotations[imagetag.AnnotationAdded] = "{" }}, "a=one b=one InvalidSpec"},
	} {
		w := newWorld(tags(a1))
		for _, step := range slices.Insert(test.steps, 0, point("b", "r/app:1")) {
			step(w)
			w.settle()
		}
		if got := w.tags(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAMovedStreamBeginsWithTheImagesThatItHad(t *testing.T) {
	w := newWorld("{dockerImageRepository: r/app, " + tags(
		docker("a", "r/app:1", "generation: 2"), docker("edited", "r/app:2", ""), docker("s", "r/app:1", "importPolicy: {scheduled: true}"),
		`{name: prod, from: {kind: ImageStreamImage, name: app@gone}}`) + "}")
	w.Stream.Annotations = map[string]string{"flotilla.dev/exported-tags": `{"a": {"image": "old", "from": "r/app:1"}, "s": {"image": "old", "from": "r/app:1"},
		"edited": {"image": "old", "from": "r/app:1"}, "prod": {"image": "older", "from": "app@gone"},
		"0": {"image": "zero", "from": "r/app"}, "1": {"image": "old", "from": "r/app"}}`}
	for _, step := range []struct {
		act  func()
		want string
	}{
		{func() {}, "0=zero 1=old 2=two a=old edited=two prod=older s=old"},
		{func() { w.now = w.now.Add(w.Interval) }, "0=zero 1=old 2=two a=old edited=two prod=older s=one,old"},
		{func() { w.Stream.Annotations[isv1.AnnotationImport] = `{"a": "x", "*": "x"}` }, "0=zero 1=old 2=two a=one,old edited=two prod=older s=one,old"},
		{func() {
			w.Stream.Annotations[imagetag.AnnotationExported] = `{"a": {"image": "later", "from": "r/app:1"}}`
		}, "0=zero 1=old 2=two a=later,one,old edited=two prod=older s=one,old"},
	} {
		step.act()
		if w.settle(); w.tags() != step.want+" ExportTaken" {
			t.Fatalf("got %q, want %q", w.tags(), step.want)
		}
	}
}

func TestARestoredStreamKeepsItsImages(t *testing.T) {
	w := newWorld(tags(docker("a", "r/app:1", ""), docker("b", "r/app:1", "")))
	w.Stream.Annotations = map[string]string{imagetag.AnnotationExported: `{"a": {"image": "old", "from": "r/app:1"}}`}
	w.settle()
	w.Stream.Annotations[isv1.AnnotationImport] = `{"a": "x"}`
	w.edit(tags(docker("a", "r/app:1", ""), docker("b", "r/app:3", "")))
	w.settle()

	w.Stream.Status = isv1.ImageStreamStatus{}
	w.registry["r/app:1"], w.registry["r/app:3"] = "pushed since", "three"
	if w.settle(); w.tags() != "a=one b=three ExportTaken" {
		t.Errorf("got %q", w.tags())
	}
}

func TestARestoreMovesNoTagThatDidNotFitTheNote(t *testing.T) {
	var many []string
	for i := range 20 {
		many = append(many, docker(fmt.Sprintf("%dx", i), "r/app:big", ""))
	}
	w := newWorld("{dockerImageRepository: r/app, " + tags(many...) + "}")
	w.Stream.Annotations, w.registry["r/app:big"] = map[string]string{}, strings.Repeat("x", maxNote/10)
	for range 2 {
		w.settle()
		w.Stream.Status = isv1.ImageStreamStatus{}
		w.registry["r/app:big"], w.registry["r/app:2"] = "pushed", "pushed"
		if w.settle(); strings.Contains(w.tags(), "pushed") || !strings.Contains(w.tags(), "RepositoryListed") || !strings.Contains(w.tags(), "9x=!NotRestored") {
			t.Fatalf("got %q", strings.ReplaceAll(w.tags(), "xx", ""))
		}
	}
	w.Stream.Annotations[isv1.AnnotationImport] = `{"9x": "now"}`
	if w.settle(); w.Stream.Status.Image("9x") != "pushed" {
		t.Error("a request imports nothing")
	}
}

func TestOnlyARequestImportsAgain(t *testing.T) {
	w := newWorld(tags(docker("a", "r/app:1", "generation: 2")))
	for i, step := range []struct {
		annotation, more string
		asked            int
	}{{"", "generation: 2", 1}, {"", "", 1}, {`{"a":"x"}`, "", 2}, {`{"b":"y"}`, "", 2}, {`{"a":"x"}`, "generation: 2", 2}, {"", "generation: 0", 3}} {
		w.edit(tags(docker("a", "r/app:1", step.more)))
		w.Stream.Annotations, w.now = map[string]string{isv1.AnnotationImport: step.annotation}, w.now.Add(time.Hour)
		if p := w.settle(); w.asked != step.asked || p.Again != 0 {
			t.Fatalf("step %d: asked %d times, again in %s", i, w.asked, p.Again)
		}
	}
}

func TestASourceIsImportedOnce(t *testing.T) {
	w := newWorld(tags(docker("a", "r/app:1", ""), docker("b", "r/app:1", "")))
	p := Decide(w.Observed, w.now)
	fetches, _ := p.Actions[0].Change.(Import)
	if len(p.Actions) != 1 || len(fetches) != 1 {
		t.Fatalf("for two tags of one source: %+v", p.Actions)
	}
	w.Fetching = sets.New(fetches...)
	if p = Decide(w.Observed, w.now); len(p.Actions) > 0 || p.Waiting.Reason != "Importing" {
		t.Errorf("while it runs: %+v", p)
	}
	if p = w.settle(); len(p.Actions) > 0 || p.Waiting != (plan.Wait{}) {
		t.Errorf("when it has ended: %+v", p)
	}
}

func TestWorkloads(t *testing.T) {
	triggers, err := imagetag.ParseTriggers(`[{"from": {"name": "app:a"}, "fieldPath": "spec.containers[0].image"}]`, "shop", "spec")
	if err != nil {
		t.Fatal(err)
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"image": "old"}}}}}
	for _, c := range []struct {
		image   string
		written error
		want    string
	}{
		{"old", nil, "[] "},
		{"new", nil, "[write ImageChanged] "},
		{"", nil, "[] WaitingForImage"},
		{"new", apierrors.NewInvalid(schema.GroupKind{}, "web", nil), "[ImageTriggerFailed] ImageTriggerFailed"},
		{"new", apierrors.NewTimeoutError("slow", 1), "[] RequestFailed"},
	} {
		p := ForWorkload(Workload{Triggers: triggers, Object: object, Images: map[imagetag.Ref]string{triggers[0].From: c.image}, WriteError: c.written}, time.Time{})
		var actions []string
		for _, action := range p.Actions {
			if action.Change != nil {
				action.Event.Reason = "write"
			}
			actions = append(actions, action.Event.Reason)
		}
		if got := fmt.Sprint(actions, " ", p.Waiting.Reason); got != c.want || (p.Err != nil) != apierrors.IsTimeout(c.written) {
			t.Errorf("%+v: %s, %v", c, got, p.Err)
		}
	}
}

func TestFailuresBackOff(t *testing.T) {
	w := newWorld(tags(docker("a", "r/app:9", "")))
	var waits []float64
	for range 6 {
		again := w.settle().Again
		waits, w.now = append(waits, again.Seconds()), w.now.Add(again)
	}
	if want := []float64{5, 10, 20, 40, 60, 60}; !slices.Equal(waits, want) || w.asked != 6 {
		t.Errorf("asked %d times, after %v", w.asked, waits)
	}
}

// Whatever the registry does, a scheduled tag has its last good image and a bounded history, and its follower agrees.
func TestScheduledTag(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(tags(docker("a", "r/app:1", "importPolicy: {scheduled: true}"), follows("b", "a")))
		var good string
		for i, digest := range rapid.SliceOf(rapid.SampledFrom([]string{"", "v", "w", "x", "y"})).Draw(t, "digests") {
			if w.registry["r/app:1"] = digest; digest != "" {
				good = digest
			}
			w.now = w.now.Add(w.settle().Again)
			status := w.Stream.Status
			history := status.Tag("a")
			if status.Image("a") != good || status.Image("b") != good || len(history.Items) > w.History || (len(history.Conditions) > 0) != (digest == "") || w.asked != i+1 {
				t.Fatalf("after %d imports: %s", w.asked, w.tags())
			}
		}
	})
}
