package shard_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/shard"
)

// Run this in each pod of a StatefulSet, and the pods share the ConfigMaps that ask to be stamped.
func Example() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	fleet, err := shard.New(config, shard.Options{Namespace: "stamper", Fleet: "stamper", Name: os.Getenv("HOSTNAME")})
	if err != nil {
		log.Fatal(err)
	}
	shard.NewController(fleet, shard.ControllerOptions[*corev1.ConfigMap]{
		Name:     "stamp",
		Selector: "example.com/stamp",
		Reconcile: func(ctx context.Context, object *corev1.ConfigMap) (time.Duration, error) {
			if metav1.HasAnnotation(object.ObjectMeta, "example.com/stamped") {
				return 0, nil
			}
			metav1.SetMetaDataAnnotation(&object.ObjectMeta, "example.com/stamped", time.Now().Format(time.RFC3339))
			return 0, fleet.Client().Update(ctx, object)
		},
	})
	if err := fleet.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func ExampleInherit() {
	root := &metav1.ObjectMeta{Namespace: "shop", Name: "cart"}
	child := &metav1.ObjectMeta{Namespace: "shop", Name: "cart-settings"}
	shard.Inherit(child, root)
	fmt.Println(child.Annotations[shard.RootAnnotation], shard.Slot(child) == shard.Slot(root))
	// Output: shop/cart true
}
