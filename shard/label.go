package shard

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

const (
	// An object that has lost its label this often, with less than the pause in between, is left unlabelled.
	maxLabellings  = 3
	labellingPause = time.Hour
)

// confirm makes the cached entry for a key trustworthy, by a live read if it is in doubt
// or has no label. A nil parent means that the object is wanted as a root.
func (k *kind) confirm(ctx context.Context, key client.ObjectKey, parent client.Object) error {
	if !k.uncertain(k.sliced.Get(key), k.strays.Get(key)) {
		return nil
	}
	done, err := k.awaitTurn(ctx, key)
	if err != nil {
		return err
	}
	defer done()
	cached := k.sliced.Get(key)
	if !k.uncertain(cached, k.strays.Get(key)) {
		return nil
	}
	live, err := k.read(ctx, key)
	if err != nil {
		return err
	}
	if live.Object == nil {
		k.sliced.Settle(key, cached, live, 0)
		return nil
	}
	root := rootOf(live.Object)
	switch p, ok := k.parentOf(live.Object); {
	case parent != nil && ok && p.key == client.ObjectKeyFromObject(parent):
		root = rootOf(parent)
	case k.awaitsParent(live.Object):
		// Its own parent will place it.
		if cached != nil {
			k.sliced.Settle(key, cached, live, cached.Slot)
		}
		return nil
	}
	if k.keep == nil && !placedUnder(live.Object, root) && k.mayLabel(live.Object) {
		labelledNow, err := k.label(ctx, live.Object, root)
		// Another write that came first says nothing of whether the label would stay.
		if !apierrors.IsConflict(err) {
			k.countLabelling(live.Object)
		}
		switch {
		case err == nil:
			live = labelledNow
		case !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err):
			return fmt.Errorf("labelling %s %s: %w", k.gvk.Kind, key, err)
		}
		// A refusal, as by an admission policy, is no reason not to serve the object.
	}
	k.sliced.Settle(key, cached, live, slots.Of(root))
	return nil
}

// awaitTurn lets one controller at a time confirm a key. Those that share a kind come at the same moment, and the
// requests of the first serve all.
func (k *kind) awaitTurn(ctx context.Context, key client.ObjectKey) (done func(), err error) {
	own := make(chan struct{})
	for {
		other, taken := k.confirming.LoadOrStore(key, own)
		if !taken {
			return func() {
				k.confirming.Delete(key)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (k *kind) uncertain(cached, stray *informer.Entry) bool {
	switch {
	case cached == nil:
		return stray != nil
	case cached.Doubted:
		return true
	case stray != nil:
		return stray.Version > cached.Version
	}
	// An unlabelled object that has left the strays was either labelled or deleted.
	return k.keep == nil && !labelled(cached.Object)
}

// read returns no Object if there is none that belongs in this cache.
func (k *kind) read(ctx context.Context, key client.ObjectKey) (informer.Item, error) {
	live, err := k.live.Get(ctx, key)
	switch {
	case apierrors.IsNotFound(err):
		return informer.Item{}, nil
	case err != nil:
		return informer.Item{}, fmt.Errorf("reading %s %s: %w", k.gvk.Kind, key, err)
	case !k.selects(live.Object):
		return informer.Item{}, nil
	}
	return live, nil
}

func placedUnder(object client.Object, root string) bool {
	return rootOf(object) == root && object.GetLabels()[SlotLabel] == strconv.Itoa(slots.Of(root))
}

func (k *kind) labellingsOf(object client.Object) int {
	stored, _ := k.labellings.Get(object.GetUID())
	count, _ := stored.(int)
	return count
}

func (k *kind) countLabelling(object client.Object) {
	k.labellings.Set(object.GetUID(), min(k.labellingsOf(object), maxLabellings)+1, labellingPause)
}

// mayLabel says no to an object from which another tool keeps removing the label.
func (k *kind) mayLabel(object client.Object) bool {
	count := k.labellingsOf(object)
	if count >= maxLabellings {
		k.countLabelling(object)
	}
	if count == maxLabellings {
		k.fleet.log.Error(nil, "the slot label does not stay on this object, so it is served by slower live reads; "+
			"let the tool that manages it keep the label "+SlotLabel+" (in an ApplicationSet: spec.preservedFields.labels)",
			"kind", k.gvk.Kind, "object", client.ObjectKeyFromObject(object).String())
	}
	return count < maxLabellings
}

// label puts an object into a root's slot, or with no root takes its label off.
func (k *kind) label(ctx context.Context, object client.Object, root string) (informer.Item, error) {
	type metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels"`
		Annotations     map[string]string  `json:"annotations,omitempty"`
	}
	change := metadata{ResourceVersion: object.GetResourceVersion(), Labels: map[string]*string{SlotLabel: nil}}
	if root != "" {
		change.Labels[SlotLabel] = new(strconv.Itoa(slots.Of(root)))
		if _, isChild := k.parentOf(object); isChild {
			change.Annotations = map[string]string{RootAnnotation: root}
		}
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": change})
	if err != nil {
		return informer.Item{}, err
	}
	return k.live.Patch(ctx, client.ObjectKeyFromObject(object), patch)
}

// mislabelled reports a valid but wrong label, as on a copied manifest. Only the wrong replica sees it.
func (k *kind) mislabelled(entry *informer.Entry) bool {
	return k.keep == nil && !entry.Doubted && labelled(entry.Object) && (entry.Slot != Slot(entry.Object) || k.awaitsParent(entry.Object))
}

// abandoned reports a departed entry that no reconcile will ever confirm.
func (k *kind) abandoned(entry *informer.Entry) bool {
	_, hasParent := k.parentOf(entry.Object)
	return entry.Doubted && len(k.asRoot) == 0 && !hasParent
}

func (k *kind) needsUpkeep(entry *informer.Entry) bool {
	return k.mislabelled(entry) || k.abandoned(entry)
}

// correct does the upkeep that falls to no controller.
func (k *kind) correct(key client.ObjectKey) {
	if !slices.ContainsFunc(slices.Concat(k.asRoot, k.asChild), func(r *runner) bool { return r.brake.reason() == "" }) {
		k.corrections.After(key, time.Second)
		return
	}
	err := k.tryCorrect(key)
	if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		k.corrections.After(key, 0)
		return
	}
	k.fleet.log.Error(err, "cannot correct a slot label", "kind", k.gvk.Kind, "object", key.String())
	k.corrections.Retry(key, 0)
}

func (k *kind) tryCorrect(key client.ObjectKey) error {
	entry := k.sliced.Get(key)
	if entry == nil || !k.needsUpkeep(entry) {
		return nil
	}
	if k.abandoned(entry) {
		k.sliced.Settle(key, entry, informer.Item{}, 0)
		return nil
	}
	ctx, leave, held := k.fleet.holder.Enter(entry.Slot)
	if !held {
		return nil
	}
	defer leave()
	root := rootOf(entry.Object)
	if k.awaitsParent(entry.Object) {
		root = ""
	}
	_, err := k.label(ctx, entry.Object, root)
	return err
}
