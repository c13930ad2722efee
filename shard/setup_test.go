package shard_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard"
)

type podOptions = shard.ControllerOptions[*corev1.Pod]

func idle(context.Context, *corev1.Pod) (time.Duration, error) { return 0, nil }

func noGuard(context.Context, func(string)) {}

// unconnected returns a configuration for a fleet that never gets as far as a request.
func unconnected() *rest.Config { return &rest.Config{Host: "http://127.0.0.1:0"} }

func newFleet(t *testing.T) *shard.Fleet {
	t.Helper()
	fleet, err := shard.New(unconnected(), shard.Options{Namespace: "n", Fleet: "f", Name: "a"})
	if err != nil {
		t.Fatal(err)
	}
	return fleet
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, and should mention %s", err, want)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*shard.Options){
		"namespace":       func(o *shard.Options) { o.Namespace = "" },
		"fleet name":      func(o *shard.Options) { o.Fleet = "" },
		"Workers":         func(o *shard.Options) { o.Workers = -1 },
		"WatchNamespaces": func(o *shard.Options) { o.WatchNamespaces = []string{""} },
		"Pod":             func(o *shard.Options) { o.Pod = &election.Pod{UID: "u"} },
		"renew period":    func(o *shard.Options) { o.Timings.LeaseDuration = time.Second },
	} {
		opts := shard.Options{Namespace: "n", Fleet: "f", Name: "a"}
		spoil(&opts)
		_, err := shard.New(unconnected(), opts)
		wantError(t, err, want)
	}
	_, err := shard.New(nil, shard.Options{Namespace: "n", Fleet: "f", Name: "a"})
	wantError(t, err, "configuration")
	_, err = newFleet(t).Mirror(shard.MirrorOptions{})
	wantError(t, err, "Config")
}

func TestASecondFleetOnOneRegistererIsAnError(t *testing.T) {
	opts := shard.Options{Namespace: "n", Fleet: "f", Name: "a", Registerer: prometheus.NewRegistry()}
	if _, err := shard.New(unconnected(), opts); err != nil {
		t.Fatal(err)
	}
	_, err := shard.New(unconnected(), opts)
	wantError(t, err, "Registerer")
}

func TestRunNamesMistakesInTheSetUp(t *testing.T) {
	for want, spoil := range map[string]func(*shard.Fleet){
		"Reconcile":         func(f *shard.Fleet) { shard.NewController(f, podOptions{Name: "other"}) },
		"Name":              func(f *shard.Fleet) { shard.NewController(f, podOptions{Reconcile: idle}) },
		"Workers":           func(f *shard.Fleet) { shard.NewController(f, podOptions{Name: "other", Reconcile: idle, Workers: -1}) },
		`"pods" is taken`:   func(f *shard.Fleet) { shard.NewController(f, podOptions{Name: "pods", Reconcile: idle}) },
		`"gate" is taken`:   func(f *shard.Fleet) { f.Guard("gate", []string{"pods"}, noGuard) },
		`"freeze" is taken`: func(f *shard.Fleet) { f.Guard("freeze", []string{"pods"}, noGuard) },
	} {
		fleet := newFleet(t)
		shard.NewController(fleet, podOptions{Name: "pods", Reconcile: idle})
		if !fleet.Guard("gate", []string{"pods"}, noGuard) || fleet.Guard("typo", []string{"pod"}, noGuard) {
			t.Fatal("Guard should report whether it has found a controller")
		}
		spoil(fleet)
		wantError(t, fleet.Run(t.Context()), want)
	}
}

func TestAMirrorCanBeMadeBeforeRun(t *testing.T) {
	mirror, err := newFleet(t).Mirror(shard.MirrorOptions{
		Config: unconnected(), Kind: corev1.SchemeGroupVersion.WithKind("Pod"), Resource: "pods", Label: "slot",
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := mirror.Wait(t.Context(), &corev1.Pod{}); !shard.Interrupted(t.Context(), err) {
		t.Errorf("waiting for a slot that is not held: %v", err)
	}
}

func TestAnErrorAfterTheSlotHasLeftIsAnInterruption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	failure := errors.New("failed")
	before := shard.Interrupted(ctx, failure)
	cancel()
	if before || !shard.Interrupted(ctx, failure) || shard.Interrupted(ctx, nil) {
		t.Error("only an error under a cancelled context is one")
	}
}
