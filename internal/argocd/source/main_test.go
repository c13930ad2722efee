package source_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/worker"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

func TestMain(m *testing.M) {
	worker.RunIfAsked()
	os.Exit(m.Run())
}

type files = map[string]string

const chartFile = "apiVersion: v2\nname: web\nversion: 1.0.0\n"

func configMap(name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n", name)
}

// fixture is a repository and a Renderer.
type fixture struct {
	*gittest.Repo
	t        *testing.T
	renderer *source.Renderer
	registry *prometheus.Registry
	settings source.Settings
}

func setUp(t *testing.T, content files) *fixture { return setUpWith(t, source.Options{}, content) }

func setUpWith(t *testing.T, options source.Options, content files) *fixture {
	t.Parallel()
	f := &fixture{Repo: gittest.New(t), t: t, registry: prometheus.NewRegistry()}
	options.Metrics = &metrics.Set{}
	f.renderer = source.New(options)
	f.registry.MustRegister(options.Metrics)
	t.Cleanup(f.renderer.Close)
	if content != nil {
		f.Commit(content)
	}
	return f
}

// request takes sources as the insides of YAML flow mappings. Their repoURL is the fixture's unless they set one.
func (f *fixture) request(sources ...string) source.Request {
	f.t.Helper()
	request := source.Request{
		App: "shop", Name: "shop", Project: "default", Namespace: "prod", Since: time.Now(), Settings: f.settings,
		Cluster: func(context.Context) (string, []string, error) {
			return "v1.34.2-gke.1", []string{"example.com/v1"}, nil
		},
	}
	for _, text := range sources {
		var parsed v1alpha1.ApplicationSource
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &parsed); err != nil {
			f.t.Fatal(err)
		}
		parsed.RepoURL = cmp.Or(parsed.RepoURL, f.URL)
		request.Sources = append(request.Sources, parsed)
	}
	return request
}

func (f *fixture) render(request source.Request) source.Result {
	f.t.Helper()
	result, err := f.renderer.Render(f.t.Context(), request)
	if err != nil {
		f.t.Fatalf("%+v: %v", request.Sources, err)
	}
	return result
}

// expect checks the objects' names, given in order and separated by spaces.
func (f *fixture) expect(request source.Request, want string) source.Result {
	f.t.Helper()
	result := f.render(request)
	if got := names(result.Objects); got != want {
		f.t.Errorf("%+v: got %q, want %q", request.Sources, got, want)
	}
	return result
}

// expectError also checks that no object comes with the error, and no secret in it.
func (f *fixture) expectError(request source.Request, want ...string) {
	f.t.Helper()
	_ = f.errorOf(request, want...)
}

// errorOf is expectError for those who look further at the error.
func (f *fixture) errorOf(request source.Request, want ...string) error {
	f.t.Helper()
	result, err := f.renderer.Render(f.t.Context(), request)
	for _, part := range want {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "hunter2") || result.Objects != nil {
			f.t.Errorf("got %q and the error %v, want %q", names(result.Objects), err, part)
		}
	}
	return err
}

func (f *fixture) renders() (count int) {
	families, err := f.registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() == "flotilla_renders_total" {
			for _, metric := range family.GetMetric() {
				count += int(metric.GetCounter().GetValue())
			}
		}
	}
	return count
}

func (f *fixture) addSecret(kind string, data map[string]string) {
	secret := &corev1.Secret{Data: map[string][]byte{}, ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprint("secret-", len(f.settings.Secrets)), Labels: map[string]string{"argocd.argoproj.io/secret-type": kind},
	}}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	f.settings.Secrets = append(f.settings.Secrets, secret)
}

func names(objects []*unstructured.Unstructured) string {
	var all []string
	for _, object := range objects {
		all = append(all, object.GetName())
	}
	return strings.Join(all, " ")
}
