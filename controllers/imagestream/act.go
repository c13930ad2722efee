package imagestream

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/registry"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (r *reconciler) perform(ctx context.Context, stream *isv1.ImageStream, change plan.Change) error {
	fetches, ok := change.(decide.Import)
	if !ok {
		return fmt.Errorf("no way to %s", change)
	}
	namespace := stream.Namespace
	var secrets []corev1.Secret
	for _, kind := range []corev1.SecretType{corev1.SecretTypeDockerConfigJson, corev1.SecretTypeDockercfg} {
		var list corev1.SecretList
		if err := r.client.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{"type": string(kind)}); err != nil {
			return fmt.Errorf("reading pull secrets: %w", err)
		}
		secrets = append(secrets, list.Items...)
	}
	keys := registry.NewKeyring(secrets)
	for _, fetch := range fetches {
		r.imports.Start(stream, fetch, func(ctx context.Context) decide.Result { return r.importer.Import(ctx, namespace, fetch.Remote, keys) })
	}
	return nil
}
