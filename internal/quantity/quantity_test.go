package quantity

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestDefuseJSON(t *testing.T) {
	for text, refused := range map[string]bool{
		`{"resources":{"limits":{"cpu":"1e-999999999"}}}`:                       true,
		`{"resources":{"requests":{"}":"1","cpu":" 1.E+999999999"}}}`:           true,
		`{"env":[{"valueFrom":{"resourceFieldRef":{"divisor":"9e-0012345"}}}]}`: true,
		`{"resources":{"limits":{"cpu":"1e3","memory":"1e0003"}}}`:              false,
		`{"name":"1e234567","image":"web:12e34567"}`:                            false,
	} {
		bounded.Run(t, func() {
			defused := DefuseJSON([]byte(text))
			if err := json.Unmarshal(defused, &corev1.Container{}); (err != nil) != refused || !refused && string(defused) != text {
				t.Errorf("%s became %s: %v", text, defused, err)
			}
		})
	}
}

// FuzzQuantity checks that whatever passes is quick to decode and to print.
func FuzzQuantity(f *testing.F) {
	for _, seed := range []string{"100m", "1e-999999999", "12345678901234567890e999999999", "\u00a01e-999999999\u00a0", "-.5E+2147483647"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bounded.Run(t, func() {
			data, _ := json.Marshal(map[string]map[string]string{"limits": {"cpu": text}})
			var resources corev1.ResourceRequirements
			if json.Unmarshal(DefuseJSON(data), &resources) == nil && strings.TrimSpace(text) == text {
				if parsed, err := Parse(text); err == nil && parsed.Cmp(*resources.Limits.Cpu()) != 0 {
					t.Errorf("%q is %s, and decodes as %s", text, &parsed, resources.Limits.Cpu())
				}
			}
		})
	})
}
