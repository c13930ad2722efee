package election

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestWhatProvesThatAProcessHasEnded(t *testing.T) {
	second := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	holder := process{Pod: "uid", Container: "flotilla", Started: second.Add(500 * time.Millisecond)}
	ended := func(reason string, after time.Duration) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, FinishedAt: metav1.NewTime(second.Add(after))}}
	}
	tests := map[string]struct {
		pod    types.UID
		status corev1.ContainerStatus
		want   bool
	}{
		"running":               {"uid", corev1.ContainerStatus{Name: "flotilla"}, false},
		"ended":                 {"uid", corev1.ContainerStatus{Name: "flotilla", State: ended("Error", time.Second)}, true},
		"ended and restarted":   {"uid", corev1.ContainerStatus{Name: "flotilla", LastTerminationState: ended("OOMKilled", time.Hour)}, true},
		"its predecessor's end": {"uid", corev1.ContainerStatus{Name: "flotilla", LastTerminationState: ended("Error", 0)}, false},
		"lost track of":         {"uid", corev1.ContainerStatus{Name: "flotilla", State: ended("ContainerStatusUnknown", time.Hour)}, false},
		"a sidecar's end":       {"uid", corev1.ContainerStatus{Name: "sidecar", State: ended("Error", time.Hour)}, false},
		"a namesake Pod":        {"other", corev1.ContainerStatus{Name: "flotilla", State: ended("Error", time.Hour)}, false},
	}
	for name, test := range tests {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: test.pod}, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{test.status}}}
		if got := holder.endedIn(pod); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
