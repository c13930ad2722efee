package chaos

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
)

// damageLabel strikes an object's slot label. The function that it returns waits until the label is right again or the object is gone.
func (r *run) damageLabel() (kind string, recovery func() (time.Duration, error)) {
	object := r.pickLabelled()
	right := object.Labels[shard.SlotLabel]
	var label string
	switch r.random.IntN(3) {
	case 0:
		kind, label = "slot label deleted", "null"
	case 1:
		kind, label = "slot label malformed", "abc"
	default:
		kind, label = "slot label wrong", strconv.Quote(strconv.Itoa((shard.Slot(object)+1+r.random.IntN(shard.Slots-1))%shard.Slots))
	}
	if err := r.patch(r.Context(), object, "metadata: {labels: {%s: %s}}", shard.SlotLabel, label); apierrors.IsNotFound(err) {
		return r.damageLabel()
	} else if err != nil {
		r.Fatal(err)
	}
	began := time.Now()
	return kind, func() (time.Duration, error) {
		for time.Since(began) < patience && pause(r.Context(), 25*time.Millisecond+time.Since(began)/8) {
			now := object.DeepCopy()
			err := r.bed.Client.Get(r.Context(), client.ObjectKeyFromObject(object), now)
			if apierrors.IsNotFound(err) || err == nil && (now.UID != object.UID || now.Labels[shard.SlotLabel] == right) {
				return time.Since(began), nil
			}
		}
		return 0, fmt.Errorf("%s: %s %s was not labelled again", kind, object.Kind, object.Name)
	}
}

// pickLabelled favours new objects, which are in use. It picks none a third time, since the fleet then gives way.
func (r *run) pickLabelled() *metav1.PartialObjectMetadata {
	for {
		kind := kinds[r.random.IntN(len(kinds))]
		objects, err := r.list(r.Context(), kind)
		if err != nil {
			r.Fatal(err)
		}
		objects = slices.DeleteFunc(objects, func(o metav1.PartialObjectMetadata) bool {
			return o.Labels[shard.SlotLabel] != strconv.Itoa(shard.Slot(&o)) || r.damaged[o.UID] == 2
		})
		slices.SortFunc(objects, func(a, b metav1.PartialObjectMetadata) int {
			return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
		})
		if len(objects) > 0 {
			object := &objects[r.random.IntN(1+r.random.IntN(len(objects)))]
			r.damaged[object.UID]++
			return object
		}
	}
}
