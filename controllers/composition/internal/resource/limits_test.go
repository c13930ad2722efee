package resource

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestOutputPastALimitIsRefusedWithinBounds(t *testing.T) {
	for want, stdout := range map[string]string{
		"limit of 1 MiB": list(item("A", "a", "note="+strings.Repeat("x", 15<<20))),
		"limit of 10000": list(strings.Repeat("0,", 1<<20) + "0"),
		"not valid JSON": strings.Repeat("[", 15<<20),
	} {
		bounded.Run(t, func() {
			if _, err := ReadOutput([]byte(stdout), checker(t)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestACostlyCheckIsNotReadyWithinBounds(t *testing.T) {
	for size, want := range map[int]bool{3: true, 1000: false, 200_000: false} {
		live := &unstructured.Unstructured{Object: map[string]any{"l": make([]int64, size)}}
		checks := []string{"self.l.all(a, self.l.all(b, self.l.all(c, self.l.all(d, d == 0))))"}
		bounded.Run(t, func() {
			if _, ready := checker(t).Ready(t.Context(), checks, live, time.Now()); ready != want {
				t.Errorf("over %d items, ready is %t", size, ready)
			}
		})
	}
}
