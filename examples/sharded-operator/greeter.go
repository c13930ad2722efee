package main

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
)

// marker tells our ConfigMaps from the rest, which no replica then hears of.
const marker = "example.com/greeting"

// A greeter keeps one ConfigMap for each Greeting.
type greeter struct {
	client     client.Client
	configMaps *shard.Children[*corev1.ConfigMap]
}

func addGreeter(fleet *shard.Fleet) {
	g := &greeter{client: fleet.Client()}
	controller := shard.NewController(fleet, shard.ControllerOptions[*Greeting]{Name: "greeter", Reconcile: g.reconcile})
	g.configMaps = shard.Owns[*corev1.ConfigMap](controller, shard.CacheOptions{Selector: marker})
}

// reconcile runs only on the replica that owns the Greeting, and again whenever it or its ConfigMap changes.
func (g *greeter) reconcile(ctx context.Context, greeting *Greeting) (time.Duration, error) {
	existing, err := g.configMaps.Of(greeting)
	if err != nil || greeting.DeletionTimestamp != nil {
		return 0, err
	}
	data := map[string]string{"text": "Hello, " + greeting.Spec.Whom}
	switch {
	case len(existing) == 0:
		child := &corev1.ConfigMap{Data: data, ObjectMeta: metav1.ObjectMeta{
			Namespace: greeting.Namespace, Name: greeting.Name, Labels: map[string]string{marker: "true"},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(greeting, greetingKind())},
		}}
		shard.Inherit(child, greeting)
		err = g.client.Create(ctx, child)
	case !maps.Equal(existing[0].Data, data):
		existing[0].Data = data
		err = g.client.Update(ctx, existing[0])
	}
	return 0, err
}
