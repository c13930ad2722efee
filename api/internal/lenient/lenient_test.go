package lenient

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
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
