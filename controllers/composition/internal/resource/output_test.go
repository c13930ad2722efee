package resource

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

// item is a manifest with annotations of this API, given as name=value.
func item(kind, name string, annotations ...string) string {
	for i, pair := range annotations {
		key, value, _ := strings.Cut(pair, "=")
		annotations[i] = fmt.Sprintf("%q:%q", enov1.Prefix+key, value)
	}
	return fmt.Sprintf(`{"apiVersion":"test.dev/v1","kind":%q,"metadata":{"name":%q,"annotations":{%s}}}`, kind, name, strings.Join(annotations, ","))
}

func list(items ...string) string {
	return `{"kind":"ResourceList","items":[` + strings.Join(items, ",") + `]}`
}

func checker(t rapid.TB) *Checker {
	t.Helper()
	c, err := NewChecker()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func sliced(t rapid.TB, inForce []*enov1.ResourceSlice, stdout string) []*enov1.ResourceSlice {
	t.Helper()
	out, err := ReadOutput([]byte(stdout), checker(t))
	if err != nil {
		t.Fatal(err)
	}
	return out.Slices("app", "uuid", inForce)
}

func TestMalformedOutputIsNamed(t *testing.T) {
	for _, tc := range []struct{ stdout, want string }{
		{" \n", "empty"},
		{"kind: ResourceList\npassword: hunter2", "not valid JSON at byte 1"},
		{list() + list(), "not valid JSON"},
		{strings.Repeat("[", 20_000), "not valid JSON"},
		{"{}", "not a ResourceList"},
		{"null", "not a ResourceList"},
		{`"hunter2"`, "not a ResourceList"},
		{`{"items":"hunter2"}`, "field items has the wrong type"},
		{list(item("A", "a"), "null"), "items[1]: not a JSON object"},
		{list(`{"kind":"A","metadata":{"name":"a"}}`), "apiVersion"},
		{list(item("", "a")), "kind is missing"},
		{list(item("A", "")), "metadata.name is missing"},
		{list(item("A", "../b")), "not a valid name"},
		{list(`{"apiVersion":"v1","kind":"A","metadata":{"name":"a","labels":{"k":["hunter2"]}}}`), "metadata.labels"},
		{list(`{"apiVersion":"eno.azure.io/v1","kind":"Patch","metadata":{"name":"a"}}`), "Patch is not supported"},
		{list(item("A", "a", "overrides=[]")), "items[0] (A.test.dev a): the annotation eno.azure.io/overrides is not supported"},
		{list(item("A", "a", "readiness-x=self.")), "not valid CEL"},
		{list(item("A", "a", "readiness-group=first")), "readiness-group"},
		{list(item("A", "a", "deletion-group=1.5")), "deletion-group"},
		{list(item("A", "a", "fail-open=perhaps")), "fail-open"},
		{list(item("A", "a", "disable-reconciliation=True")), "disable-reconciliation"},
		{list(item("A", "a", "disable-updates=1")), "disable-updates"},
		{list(item("A", "a", "replace=yes")), "replace"},
		{list(item("A", "a", "note=1"), item("A", "a", "note=hunter2")), "items[1] (A.test.dev a): the output has it twice"},
		{list(item("A", "a", "note="+strings.Repeat("x", maxManifest))), "limit of 1 MiB"},
		{list(slices.Repeat([]string{"{}"}, maxItems+1)...), "limit of 10000"},
	} {
		_, err := ReadOutput([]byte(tc.stdout), checker(t))
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80s: got %v, want %q", tc.stdout, err, tc.want)
		}
	}
}

func TestASettingThatCannotBeReadIsToldAndDeletesNothing(t *testing.T) {
	for setting, want := range map[string]Settings{
		"reconcile-interval=5":       {Interval: defaultInterval},
		"deletion-strategy=orphaned": {Orphan: true},
	} {
		name, _, _ := strings.Cut(setting, "=")
		out, err := ReadOutput([]byte(list(item("A", "a", setting))), checker(t))
		if err != nil || len(out.Results) != 1 || isError(out.Results[0]) || !strings.Contains(out.Results[0].Message, name) {
			t.Fatalf("%s: %+v, %v", setting, out, err)
		}
		if got, _ := Entries(out.Slices("app", "uuid", nil))[0].Settings(nil); got != want {
			t.Errorf("%s: got %+v, want %+v", setting, got, want)
		}
	}
}

func TestWhatADeletedSliceHasAppliedIsNotPruned(t *testing.T) {
	inForce := sliced(t, nil, list(item("A", "applied")))
	Entries(inForce)[0].State.Reconciled = true
	inForce[0].DeletionTimestamp = &metav1.Time{}
	if left := Entries(sliced(t, inForce, list())); len(left) > 0 {
		t.Errorf("%s is to be pruned", left[0].Key)
	}
}

func TestAnErrorSurvivesAmongManyResults(t *testing.T) {
	noise := strings.Repeat(`{"severity":"info","message":"fine"},`, 100)
	out, err := ReadOutput([]byte(`{"results":[`+noise+`{"severity":"error","message":"`+strings.Repeat("é", 5000)+`"}]}`), checker(t))
	if err != nil {
		t.Fatal(err)
	}
	if last := out.Results[len(out.Results)-1]; len(out.Results) != maxResults || !isError(last) || len(last.Message) > maxMessage+3 {
		t.Errorf("got %d results, ending in %+v", len(out.Results), last)
	}
}

func TestWhatIsAmbiguousInAStoredSliceHasAFault(t *testing.T) {
	slice := &enov1.ResourceSlice{}
	for _, manifest := range []string{
		item("A", "twice", "note=1"), item("A", "alike"), item("A", "twice", "note=1"), item("A", "twice", "note=2"), item("A", "alike"),
		item("A", "switch", "disable-updates=True"),
	} {
		slice.Spec.Resources = append(slice.Spec.Resources, enov1.Manifest{Manifest: manifest})
	}
	for i, e := range Entries([]*enov1.ResourceSlice{slice}) {
		if (e.Fault == nil) != (e.Key.Name == "alike") {
			t.Errorf("entry %d, %s, has the fault %v", i, e.Key, e.Fault)
		}
	}
}

// Eno acts on every tombstone when it starts, whatever its state, unless reconciliation is disabled.
func TestATombstoneOfWhatWasNeverAppliedIsDisabledForEnoAlone(t *testing.T) {
	inForce := sliced(t, nil, list(item("A", "applied"), item("A", "unapplied"), item("A", "disabled", "disable-reconciliation=true")))
	Entries(inForce)[0].State.Reconciled = true
	for range 2 {
		inForce = sliced(t, inForce, list())
		for _, e := range Entries(inForce) {
			settings, err := e.Settings(nil)
			forEno := strings.Contains(e.manifest, `"eno.azure.io/disable-reconciliation":"true"`)
			if err != nil || forEno != (e.Key.Name != "applied") || settings.Disabled != (e.Key.Name == "disabled") {
				t.Errorf("%s has the settings %+v, %v", e.manifest, settings, err)
			}
		}
	}
}

func TestADuplicateThatWasNeverAppliedLeavesNothingToPrune(t *testing.T) {
	fromEno, other := sliced(t, nil, list(item("A", "a", "x=1"))), sliced(t, nil, list(item("A", "a", "x=2")))
	fromEno[0].Spec.Resources = append(fromEno[0].Spec.Resources, other[0].Spec.Resources...)
	if tombstones := Entries(sliced(t, fromEno, list())); len(tombstones) == 0 || slices.ContainsFunc(tombstones, (*Entry).Applied) {
		t.Errorf("there are %d tombstones, or one is of an applied object", len(tombstones))
	}
}

func TestFormAndEqualDuplicatesDoNotMatter(t *testing.T) {
	a, b := item("A", "a", "x=1", "y=2"), item("A", "a", "y=2", "x=1")
	want := sliced(t, nil, list(a))
	saved := "\ufeff" + strings.ReplaceAll(list(a, b), ",", ",\r\n\t") + "\r\n"
	if diff := cmp.Diff(want, sliced(t, nil, saved)); diff != "" || len(Entries(want)) != 1 {
		t.Errorf("%d entries\n%s", len(Entries(want)), diff)
	}
}

func TestWhatIsApplied(t *testing.T) {
	r, err := parse(`{"apiVersion":"v1","kind":"A","status":{},"spec":{"big":9007199254740993},"metadata":{"name":"a",
		"labels":{"eno.azure.io/x":"1"},"annotations":{"eno.azure.io/readiness":"true","kept":"yes"}}}`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"apiVersion":"v1","kind":"A","metadata":{"annotations":{"kept":"yes"},"name":"a"},"spec":{"big":9007199254740993}}` + "\n"
	if got, err := r.Object.MarshalJSON(); err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

// Whatever any output has named stays in the inventory, wanted or as a tombstone, until its deletion is recorded.
func TestNothingLeavesTheInventoryUndeleted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var inForce []*enov1.ResourceSlice
		wanted := map[string]bool{} // false: to be pruned
		for range rapid.IntRange(1, 5).Draw(t, "syntheses") {
			for name := range wanted {
				wanted[name] = false
			}
			var items []string
			for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.ID).Draw(t, "names") {
				items = append(items, strings.Replace(item("A", name), "/v1", rapid.SampledFrom([]string{"/v1", "/v2"}).Draw(t, "version"), 1))
				wanted[name] = true
			}
			inForce = sliced(t, inForce, list(items...))
			got, entries := map[string]bool{}, Entries(inForce)
			for _, e := range entries {
				got[e.Key.Name] = !e.Tombstone
			}
			if !maps.Equal(got, wanted) || len(entries) != len(wanted) {
				t.Fatalf("the inventory is %v in %d entries, want %v", got, len(entries), wanted)
			}
			for _, e := range entries {
				if e.State.Deleted = e.Tombstone && rapid.Bool().Draw(t, "pruned"); e.State.Deleted {
					delete(wanted, e.Key.Name)
				}
			}
		}
	})
}

func TestSlicesAreBounded(t *testing.T) {
	var items []string
	for i, size := range append([]int{200 << 10, 200 << 10, 200 << 10, 900 << 10}, make([]int, sliceEntries+1)...) {
		items = append(items, item("A", fmt.Sprint(i), "note="+strings.Repeat("x", size)))
	}
	var got []int
	for _, slice := range sliced(t, nil, list(items...)) {
		got = append(got, len(slice.Spec.Resources))
	}
	if want := []int{2, 1, 1, sliceEntries, 1}; !slices.Equal(got, want) {
		t.Errorf("the slices have %v entries, want %v", got, want)
	}
}
