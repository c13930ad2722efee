// Package diff_test holds the diff and the apply of Applications against a real API server, with no fleet.
package diff_test

import (
	"context"
	"flag"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var (
	bed   testbed.Bed
	cases = flag.Int("cases", 360, "how many random histories the oracle tries, over all kinds")
)

func TestMain(m *testing.M) {
	flag.Parse()
	_ = flag.Set("rapid.checks", strconv.Itoa((*cases+len(kinds)-1)/len(kinds)))
	// Nearly all the time goes to the API server, which inherits this. Nothing here watches.
	_ = os.Setenv("GOGC", "300")
	bed.Main(m, testbed.Options{NoCRDs: true, Manifests: []string{crds}, APIServerArgs: []string{"--watch-cache=false", "--enable-priority-and-fairness=false"}})
}

// A destination is a namespace, and a client that counts its requests.
type destination struct {
	ctx       context.Context
	namespace string
	client    client.Client
	requests  atomic.Int64
	names     int
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newDestination(t *testing.T) *destination {
	d := &destination{ctx: t.Context(), namespace: bed.Namespace(t)}
	config := rest.CopyConfig(bed.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			d.requests.Add(1)
			return next.RoundTrip(r)
		})
	})
	var err error
	d.client, err = client.New(config, client.Options{Mapper: bed.Client.RESTMapper()})
	testbed.Must(t, err)
	return d
}

// An application has one object.
type application struct {
	*destination
	t       rapid.TB
	subject *compare.Subject
	memo    compare.Memo
	name    string
	live    *unstructured.Unstructured
}

func (d *destination) newApplication(t rapid.TB, options ...string) *application {
	d.names++
	a := &application{destination: d, t: t, name: "object-" + strconv.Itoa(d.names)}
	app := &v1alpha1.Application{Spec: v1alpha1.ApplicationSpec{
		Source:      &v1alpha1.ApplicationSource{RepoURL: "https://git.example.com/shop.git"},
		Destination: v1alpha1.ApplicationDestination{Server: v1alpha1.InClusterServer, Namespace: d.namespace},
		SyncPolicy:  &v1alpha1.SyncPolicy{SyncOptions: options},
	}}
	app.Name, app.Namespace = "shop", "argocd"
	project := &v1alpha1.AppProject{}
	a.must(yaml.Unmarshal([]byte(`{metadata: {name: default, namespace: argocd}, spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}}`), project))
	defaults, err := settings.Parse(nil)
	a.must(err)
	a.subject, err = compare.Control{Namespace: "argocd", Settings: defaults, Project: func(string) (*v1alpha1.AppProject, error) { return project, nil }}.Admit(app)
	a.must(err)
	return a
}

func (a *application) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *application) Server() compare.Server { return applier.New(a.client, argocd.FieldManager) }

// Observe stands for the cache, which makes no request.
func (a *application) Observe(context.Context, []compare.Ref) (compare.Objects, error) {
	if a.live == nil {
		return compare.Objects{}, nil
	}
	return compare.Objects{apply.KeyOf(a.live): a.live}, nil
}

func (a *application) manifest(fields string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.Object, _ = a.parse("{" + fields + "}").(map[string]any)
	obj.SetName(a.name)
	return obj
}

func (a *application) parse(text string) (value any) {
	data, err := yaml.YAMLToJSON([]byte(text))
	a.must(err)
	a.must(kjson.Unmarshal(data, &value))
	return value
}

func (a *application) compare(manifest *unstructured.Unstructured) compare.Item {
	a.t.Helper()
	c, err := a.subject.Compare(a.ctx, compare.Input{Manifests: []*unstructured.Unstructured{manifest.DeepCopy()}, Live: a, Memo: &a.memo})
	a.must(err)
	return c.Items[0]
}

func (a *application) sync(item compare.Item) error {
	written, err := applier.New(a.client, argocd.FieldManager).Write(a.ctx, a.subject.Change(item.Desired, a.live, a.subject.SyncOptions()))
	if err == nil {
		a.live = written
	}
	return err
}

// edit changes the live object as a person would, and reports whether the server took that.
func (a *application) edit(path, value string) bool {
	edited := a.live.DeepCopy()
	a.set(edited, path, value)
	if a.client.Update(a.ctx, edited, client.FieldOwner("person")) != nil {
		return false
	}
	a.live = edited
	return true
}

// set puts a value at a path, or with "" removes it. A list grows by one item at most.
func (a *application) set(obj *unstructured.Unstructured, path, value string) {
	var put func(parent any, words []string) any
	put = func(parent any, words []string) any {
		if len(words) == 0 {
			return a.parse(value)
		}
		if i, err := strconv.Atoi(words[0]); err == nil {
			items, _ := parent.([]any)
			if i >= len(items) {
				return append(items, put(nil, words[1:]))
			}
			items[i] = put(items[i], words[1:])
			return items
		}
		fields, _ := parent.(map[string]any)
		if fields == nil {
			fields = map[string]any{}
		}
		if fields[words[0]] = put(fields[words[0]], words[1:]); value == "" && len(words) == 1 {
			delete(fields, words[0])
		}
		return fields
	}
	put(obj.Object, strings.Fields(path))
}
