package check

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/cli/inspect"
)

func (c *checker) addKeys(f finding, place string, keys []settings.Key) {
	for _, key := range keys {
		if key.Harmless {
			c.add(&c.Unneeded, f, place+key.String())
		} else {
			c.add(&c.NoEffect, f, place+key.String())
		}
	}
}

// checkKeys names the annotations, options and keys of an object that the fleet passes over.
func (c *checker) checkKeys(obj *unstructured.Unstructured, file string) {
	keys := settings.UnservedAnnotations(obj.GetAnnotations())
	var secret corev1.Secret
	switch {
	case inspect.IsSettings(obj):
		data, _, _ := unstructured.NestedStringMap(obj.Object, "data")
		keys = append(keys, settings.Unserved(data)...)
	case obj.GroupVersionKind() == v1alpha1.GroupVersion.WithKind("Application"):
		options, _, _ := unstructured.NestedStringSlice(obj.Object, "spec", "syncPolicy", "syncOptions")
		keys = append(keys, settings.UnservedOptions(options)...)
	case obj.GetKind() == "Secret" && runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &secret) == nil:
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, value := range secret.StringData {
			secret.Data[key] = []byte(value)
		}
		keys = append(keys, settings.UnservedInSecret(&secret)...)
	}
	f := about(obj)
	f.File = file
	c.addKeys(f, "", keys)
}

// checkSecrets asks no more of a user who may not read them: each Application whose verdict needs them says so.
func (c *checker) checkSecrets(ctx context.Context, api client.Client) {
	var secrets corev1.SecretList
	err := api.List(ctx, &secrets, client.InNamespace(c.controlNamespace), client.HasLabels{v1alpha1.LabelSecretType})
	if err != nil && !apierrors.IsForbidden(err) {
		c.add(&c.Unchecked, finding{Kind: "Secret", Namespace: c.controlNamespace}, err.Error())
	}
	for _, secret := range secrets.Items {
		c.addKeys(finding{Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name}, "", settings.UnservedInSecret(&secret))
	}
}
