package shard

import (
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

const (
	// Slots is the number of slots.
	Slots = slots.Count
	// SlotLabel holds an object's slot, in decimal.
	SlotLabel = "flotilla.dev/slot"
	// RootAnnotation, on a child, holds the "namespace/name" of the root whose slot it shares.
	RootAnnotation = "flotilla.dev/root"
)

// Slot returns the slot to which an object belongs, whatever its label says.
func Slot(object metav1.Object) int { return slots.Of(rootOf(object)) }

// Inherit puts a child that is about to be created into its parent's slot.
// The child's labels and annotations are copied first, as they often share a map with a selector or a template.
func Inherit(child, parent metav1.Object) {
	child.SetLabels(with(child.GetLabels(), SlotLabel, strconv.Itoa(Slot(parent))))
	child.SetAnnotations(with(child.GetAnnotations(), RootAnnotation, rootOf(parent)))
}

func rootOf(object metav1.Object) string {
	if root := object.GetAnnotations()[RootAnnotation]; root != "" {
		return root
	}
	return object.GetNamespace() + "/" + object.GetName()
}

// labelled reports whether the object's slot label is one that some replica watches.
func labelled(object metav1.Object) bool {
	_, ok := slots.Parse(object.GetLabels()[SlotLabel])
	return ok
}

func with(existing map[string]string, key, value string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, existing)
	result[key] = value
	return result
}
