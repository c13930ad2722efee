package lenient

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

func TestDecode(t *testing.T) {
	for _, test := range []struct{ container, want string }{
		{`"image":" "`, ""},
		{`"capabilities":{},"x":null,"y":{"z":[]},"resources":{"limits":{"cpu":0.5}}`, ""},
		{`"imagee":"nginx"`, "spec.containers[1].imagee: unknown field"},
		{`"Image":"nginx"`, "spec.containers[1].Image: unknown field"},
		{`"env":[{"name":"A"},{"name":"PIN","value":1234}]`, "spec.containers[1].env[1].value: must be of type string"},
		{`"ports":{"containerPort":80}`, "spec.containers[1].ports: must be of type []v1.ContainerPort"},
		{`"resources":{"limits":{"cpu":"1","memory":"${LIMIT}"}}`, "spec.containers[1].resources.limits.memory: quantities must match"},
	} {
		spec, problems := Decode[corev1.PodSpec]([]byte(`{"containers":[{"name":"a"},{"name":"b",`+test.container+`}]}`), "spec")
		got := strings.Join(problems, "; ")
		if !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", test.container, got, test.want)
		}
		if test.want == "" && len(spec.Containers) != 2 {
			t.Errorf("%s: decoded %d containers", test.container, len(spec.Containers))
		}
	}
}

func TestConvertKeepsWhatFits(t *testing.T) {
	var object map[string]any
	if err := utiljson.Unmarshal([]byte(`{"containers":[{"name":"a","new":1,"args":["x",2],"env":[{"name":"PIN","value":1234}],
		"resources":{"limits":{"cpu":"lots","memory":"1Gi"},"requests":{"cpu":"1e-999999999"}}}]}`), &object); err != nil {
		t.Fatal(err)
	}
	var spec corev1.PodSpec
	leftOut, err := Convert(object, &spec)
	const want = `[containers[0].args[1]: Invalid value: must be of type string containers[0].env[0].value: Invalid value: must be of type string ` +
		`containers[0].resources.limits.cpu: Invalid value: "lots": must be a quantity such as 100m or 64Mi ` +
		`containers[0].resources.requests.cpu: Invalid value: "1e-999999999 (out of range)": must be a quantity such as 100m or 64Mi]`
	if got := fmt.Sprint(leftOut); got != want || err != nil {
		t.Fatalf("got %s, %v", got, err)
	}
	if c := spec.Containers[0]; c.Name != "a" || c.Args != nil || c.Env[0].Name != "PIN" || c.Resources.Limits.Memory().String() != "1Gi" {
		t.Errorf("kept %+v", c)
	}
}
