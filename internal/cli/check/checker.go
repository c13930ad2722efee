package check

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/health"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/cli/inspect"
)

type checker struct {
	*options
	report
	inspector *inspect.Inspector
	// settings is the data of argocd-cm.
	settings map[string]string
	// deployed holds the kinds that Applications deploy or may deploy.
	deployed map[schema.GroupKind]evidence
}

// evidence is what Applications' statuses show about Argo CD's rule for a kind.
type evidence int

const (
	// unknown is usual since Argo CD 3, which keeps each object's health in Redis.
	unknown evidence = iota
	unjudged
	judged
)

func newChecker(o *options) *checker {
	return &checker{options: o, inspector: &inspect.Inspector{}, deployed: map[schema.GroupKind]evidence{}}
}

// checkObject reports whether the object has passed.
func (c *checker) checkObject(ctx context.Context, obj *unstructured.Unstructured, file string) bool {
	c.checkKeys(obj, file)
	if !c.inspector.Knows(obj) {
		return true
	}
	c.count(&c.Objects)
	f := about(obj, file)
	problems, err := c.inspector.Problems(ctx, obj)
	if c.add(&c.Unsupported, f, problems...); err != nil {
		c.add(&c.Unchecked, f, err.Error())
	}
	return len(problems) == 0 && err == nil
}

// note keeps what an object says about health rules.
func (c *checker) note(obj *unstructured.Unstructured) {
	if inspect.IsSettings(obj) {
		c.settings, _, _ = unstructured.NestedStringMap(obj.Object, "data") // checkObject reports a malformed one.
	}
	app, err := asApplication(obj)
	if app == nil || err != nil {
		return
	}
	for _, r := range app.Status.Resources {
		kind, seen := schema.GroupKind{Group: r.Group, Kind: r.Kind}, unknown
		switch {
		case app.Status.ResourceHealthSource != "" || app.Status.Sync.Status == v1alpha1.SyncUnknown || r.Hook:
		case r.Health == nil:
			seen = unjudged
		case r.Health.Status != v1alpha1.HealthMissing:
			seen = judged
		}
		c.deployed[kind] = max(c.deployed[kind], seen)
	}
}

func (c *checker) checkHealthRules() error {
	for _, folder := range []string{c.ourRules, c.theirRules} {
		if _, err := os.ReadDir(folder); folder != "" && err != nil {
			return fmt.Errorf("health rules: %w", err)
		}
	}
	ours, theirs := health.NewRules(c.settings, c.ourRules), health.NewRules(nil, c.theirRules)
	const instead = "the fleet reads only its common conditions and phases, unless argocd-cm or --health-rules gives a rule"
	for kind, seen := range c.deployed {
		f := finding{Kind: kind.String()}
		switch {
		case ours.Has(kind):
		case seen == judged || theirs.Has(kind):
			c.add(&c.HealthRules, f, "Argo CD has a rule for it; "+instead)
		case seen == unknown && c.theirRules == "" && c.foreign(kind):
			c.add(&c.HealthRules, f, "Argo CD may have a rule for it (--argocd-health-rules tells); "+instead)
		}
	}
	return nil
}

// foreign reports a kind that is neither Kubernetes' own nor ours. For those, we have every rule that Argo CD has.
func (c *checker) foreign(kind schema.GroupKind) bool {
	return !clientgoscheme.Scheme.IsGroupRegistered(kind.Group) && !c.inspector.Owns(kind)
}

// asApplication returns nil for another kind.
func asApplication(obj *unstructured.Unstructured) (*v1alpha1.Application, error) {
	if obj.GroupVersionKind() != v1alpha1.GroupVersion.WithKind("Application") {
		return nil, nil
	}
	app := &v1alpha1.Application{}
	return app, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, app)
}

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
	c.addKeys(about(obj, file), "", keys)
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
