// Package imageclient looks the tags of ImageStreams up, moves them, and asks who may.
package imageclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	openshift "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/shard"
)

// Lookup tells reconciles what tags stand for.
type Lookup struct {
	client  client.Client
	streams *shard.Shared[*isv1.ImageStream]
}

// NewLookup needs ImageStream in the fleet's scheme.
func NewLookup(fleet *shard.Fleet) *Lookup {
	return &Lookup{client: fleet.Client(), streams: shard.Share[*isv1.ImageStream](fleet, shard.CacheOptions{Trim: keepNewest})}
}

// keepNewest leaves of a stream the image of each tag.
func keepNewest(obj client.Object) {
	stream, ok := obj.(*isv1.ImageStream)
	if !ok {
		return
	}
	var tags []openshift.NamedTagEventList
	for _, history := range stream.Status.Tags {
		if len(history.Items) > 0 {
			tags = append(tags, openshift.NamedTagEventList{Tag: history.Tag, Items: []openshift.TagEvent{{DockerImageReference: history.Items[0].DockerImageReference}}})
		}
	}
	stream.Annotations, stream.ManagedFields = nil, nil
	stream.Spec, stream.Status = isv1.ImageStreamSpec{}, isv1.ImageStreamStatus{ImageStreamStatus: openshift.ImageStreamStatus{Tags: tags}}
}

// Cached returns the images of the tags that have one, and wakes the reconcile when one of these tags moves.
func (l *Lookup) Cached(ctx context.Context, refs []imagetag.Ref) (map[imagetag.Ref]string, error) {
	return images(refs, func(key types.NamespacedName) (*isv1.ImageStream, error) {
		return l.streams.Select(ctx, key, func(before, after *isv1.ImageStream) bool {
			return slices.ContainsFunc(refs, func(ref imagetag.Ref) bool {
				return ref.Stream == key && before.Status.Image(ref.Tag) != after.Status.Image(ref.Tag)
			})
		})
	})
}

// Live is for the moment before an image is written. A replica that has just gained a slot may have an older cache than
// the last owner had, and would roll a workload back and forth.
func (l *Lookup) Live(ctx context.Context, refs []imagetag.Ref) (map[imagetag.Ref]string, error) {
	return images(refs, func(key types.NamespacedName) (*isv1.ImageStream, error) {
		stream := &isv1.ImageStream{}
		return stream, l.client.Get(ctx, key, stream)
	})
}

// Whole returns a stream with its history, or nil, and wakes the reconcile when it changes.
func (l *Lookup) Whole(ctx context.Context, key types.NamespacedName) (*isv1.ImageStream, error) {
	if _, err := l.streams.Get(ctx, key); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	stream := &isv1.ImageStream{}
	if err := l.client.Get(ctx, key, stream); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return stream, nil
}

// images reads each stream once, so that tags that moved together are seen together.
func images(refs []imagetag.Ref, get func(types.NamespacedName) (*isv1.ImageStream, error)) (map[imagetag.Ref]string, error) {
	found := map[imagetag.Ref]string{}
	streams := map[types.NamespacedName]*isv1.ImageStream{}
	for _, ref := range refs {
		if streams[ref.Stream] == nil {
			stream, err := get(ref.Stream)
			if apierrors.IsNotFound(err) {
				stream = &isv1.ImageStream{}
			} else if err != nil {
				return nil, fmt.Errorf("image stream %s: %w", ref.Stream, err)
			}
			streams[ref.Stream] = stream
		}
		if image := streams[ref.Stream].Status.Image(ref.Tag); image != "" {
			found[ref] = image
		}
	}
	return found, nil
}

// Served is the precondition of the controllers that use image streams: they are there, and they are not OpenShift's own.
func (l *Lookup) Served(context.Context) error {
	has := func(kind string) error {
		_, err := l.client.RESTMapper().RESTMapping(isv1.GroupVersion.WithKind(kind).GroupKind(), isv1.GroupVersion.Version)
		return err
	}
	if err := has("ImageStream"); meta.IsNoMatchError(err) {
		return errors.New("the CRD of ImageStream.image.openshift.io is not installed")
	} else if err != nil {
		return err
	}
	if err := has(imagetag.KindTag); !meta.IsNoMatchError(err) { // a kind that only OpenShift's API server has
		return errors.Join(err, errors.New("this cluster is OpenShift, which serves DeploymentConfigs and ImageStreams itself"))
	}
	return nil
}
