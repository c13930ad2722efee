package ui

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestPodStates(t *testing.T) {
	for text, want := range map[string]string{
		"status: {phase: Running, containerStatuses: [{state: {running: {}}}]}":                                 "Running",
		"status: {phase: Running, containerStatuses: [{}, {state: {waiting: {reason: CrashLoopBackOff}}}]}":     "CrashLoopBackOff",
		"status: {phase: Pending, initContainerStatuses: [{state: {terminated: {exitCode: 1}}}]}":               "Init:Error",
		"status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]}":          "Pending",
		"status: {phase: Failed, reason: Evicted, containerStatuses: [{state: {terminated: {exitCode: 137}}}]}": "Evicted",
		"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, status: {phase: Running}":                       "Terminating",
		"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, status: {phase: Succeeded}":                     "Completed",
	} {
		var pod corev1.Pod
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &pod); err != nil || podState(&pod) != want {
			t.Errorf("%s: got %s and %v, want %s", text, podState(&pod), err, want)
		}
	}
}

func TestBadOptionsAreRefusedWithoutTheirPassword(t *testing.T) {
	for want, options := range map[string]Options{
		"not gzip or none":         {Address: "localhost:6379", Compression: "zstd"},
		"is not HOST:PORT":         {Address: "redis://:hunter2@localhost:port", Compression: "gzip"},
		"must not hold a password": {Address: "redis://:hunter2@localhost", Compression: "gzip"},
	} {
		if _, err := newStore(options, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
