package lenient

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

// FuzzDecode checks that whatever does not decode is reported under its root.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"containers":[{"name":"a","imagee":1,"resources":{"limits":{"cpu":"x"}}}]}`, `{"overhead":{"cpu":"1e-999999999"}}`,
		`{"volumes":[[]],"x":{}}`, `{"a":` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + "}", "null",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		bounded.Run(t, func() {
			_, problems := Decode[corev1.PodSpec](data, "spec")
			if !json.Valid(data) && len(problems) == 0 {
				t.Error("malformed JSON passes")
			}
			for _, problem := range problems {
				if !strings.HasPrefix(problem, "spec") {
					t.Errorf("%q names no field", problem)
				}
			}
		})
	})
}
