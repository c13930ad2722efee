package imagetag

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

func TestWrites(t *testing.T) {
	var workload map[string]any
	if err := yaml.Unmarshal([]byte(`spec: {template: {spec: {initContainers: [{name: init}], containers: [{name: a, image: new}, {name: b, image: " "}]}}}`), &workload); err != nil {
		t.Fatal(err)
	}
	images := map[Ref]string{{Stream: types.NamespacedName{Namespace: "shop", Name: "web"}, Tag: "live"}: "new"}
	entry := func(tag, path, more string) string {
		return fmt.Sprintf(`{"from":{"kind":"ImageStreamTag","name":%q},"fieldPath":%q%s}`, tag, "spec.template.spec."+path+".image", more)
	}
	const b, writeB = `containers[?(@.name=="b")]`, "[{/spec/template/spec/containers/1/image new}]"
	for _, test := range []struct{ entries, writes, problem string }{
		{entry("web:live", b, `,"pause":"false"`), writeB, ""},
		{entry("web:live", "initContainers[0]", ""), "[{/spec/template/spec/initContainers/0/image new}]", ""},
		{entry("web:live", "containers[0]", ""), "[]", ""},
		{entry("web:live", b, `,"paused":true`), "[]", ""},
		{entry("web:none", "containers[0]", "") + "," + entry("web:live", b, ""), writeB, ""},
		{entry("web:live", "containers[7]", "") + "," + entry("web:live", b, ""), writeB, "matches no container"},
		{entry("web:live", b, "") + "," + entry("web:none", "containers[1]", ""), writeB, "same container"},
		{entry("web:live", b, "") + "," + entry("web:none", b, ""), "[]", "[1].fieldPath: is repeated"},
		{entry("web:live", "volumes[0]", ""), "[]", "[0].fieldPath"},
		{entry("web", b, ""), "[]", "[0].from"},
		{"{", "[]", "not a JSON list"},
	} {
		triggers, parseErr := ParseTriggers("["+test.entries+"]", "shop", "spec.template.spec")
		writes, err := TriggerWrites(workload, triggers, images)
		if parseErr != nil {
			err = parseErr
		}
		if fmt.Sprint(writes) != test.writes || (err == nil) != (test.problem == "") || !strings.Contains(fmt.Sprint(err), test.problem) {
			t.Errorf("%s: writes %v, error %v", test.entries, writes, err)
		}
	}
}
