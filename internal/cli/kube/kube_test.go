package kube_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

const kubeconfig = `
current-context: a
clusters:
- {name: a, cluster: {server: "https://127.0.0.1:1"}}
- {name: b, cluster: {server: "https://127.0.0.1:2"}}
contexts:
- {name: a, context: {cluster: a, namespace: shop}}
- {name: b, context: {cluster: b}}
`

func TestFlagsChooseClusterAndNamespace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"":            "https://127.0.0.1:1 shop",
		"-n other":    "https://127.0.0.1:1 other",
		"--context b": "https://127.0.0.1:2 default",
		"--context c": `kubeconfig: context "c" does not exist`,
	} {
		flags, fs := kube.NewFlags(), pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.AddFlags(fs)
		if err := fs.Parse(append(strings.Fields(args), "--kubeconfig", path)); err != nil {
			t.Fatal(err)
		}
		config, err := flags.RESTConfig()
		got := fmt.Sprint(err)
		if err == nil {
			namespace, _ := flags.Namespace()
			got = config.Host + " " + namespace
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

func newConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart"}}
}

func cart(c client.WithWatch) kube.Target[*corev1.ConfigMap] {
	return kube.Target[*corev1.ConfigMap]{Client: c, Key: client.ObjectKeyFromObject(newConfigMap())}
}

func TestOutput(t *testing.T) {
	obj := newConfigMap()
	obj.ManagedFields, obj.Data = []metav1.ManagedFieldsEntry{{Manager: "hidden"}}, map[string]string{"if": "a<b&&b>c"}
	list := &corev1.ConfigMapList{Items: []corev1.ConfigMap{*obj}}
	const asJSON = `{"apiVersion":"v1","data":{"if":"a<b&&b>c"},"kind":"ConfigMap","metadata":{"name":"cart","namespace":"shop"}}`
	for _, c := range []struct {
		format kube.Output
		obj    runtime.Object
		want   string
	}{
		{kube.Name, obj, "configmap/cart\n"},
		{kube.Name, list, "configmap/cart\n"},
		{kube.Name, &corev1.ConfigMapList{}, ""},
		{kube.YAML, obj, "apiVersion: v1\ndata:\n  if: a<b&&b>c\nkind: ConfigMap\nmetadata:\n  name: cart\n  namespace: shop\n"},
		{kube.YAML, list, "apiVersion: v1\nitems:\n- apiVersion: v1\n  data:\n    if: a<b&&b>c\n  kind: ConfigMap\n  metadata:\n    name: cart\n    namespace: shop\nkind: List\n"},
		{kube.JSON, obj, asJSON},
		{kube.JSON, list, `{"apiVersion":"v1","items":[` + asJSON + `],"kind":"List"}`},
		{kube.JSON, &corev1.ConfigMapList{}, `{"apiVersion":"v1","items":[],"kind":"List"}`},
	} {
		var out strings.Builder
		target := cart(fake.NewClientBuilder().Build())
		target.Out = &out
		err := target.Print(c.format, c.obj)
		got := out.String()
		if c.format == kube.JSON {
			got = strings.Join(strings.Fields(got), "")
		}
		if err != nil || got != c.want {
			t.Errorf("%T, -o %s: got %q, %v; want %q", c.obj, c.format, got, err, c.want)
		}
	}
	if err := new(kube.Output).Set("xml"); err == nil {
		t.Error("-o xml was accepted")
	}
}

func TestFollow(t *testing.T) {
	follow := func(timeout time.Duration, done func(client.Client, *corev1.ConfigMap) (bool, error)) error {
		c := fake.NewClientBuilder().WithObjects(newConfigMap()).Build()
		return cart(c).Follow(t.Context(), timeout, func(m *corev1.ConfigMap) (bool, error) { return done(c, m) })
	}

	err := follow(time.Minute, func(c client.Client, m *corev1.ConfigMap) (bool, error) {
		if m.Data != nil {
			return true, nil
		}
		m.Data = map[string]string{"ready": "yes"}
		return false, c.Update(context.Background(), m)
	})
	if err != nil {
		t.Errorf("a change: %v", err)
	}

	err = follow(time.Minute, func(c client.Client, m *corev1.ConfigMap) (bool, error) {
		return false, c.Delete(context.Background(), m)
	})
	if err == nil || err.Error() != `configmap "cart" was deleted` {
		t.Errorf("a deletion: %v", err)
	}

	err = follow(time.Millisecond, func(client.Client, *corev1.ConfigMap) (bool, error) { return false, nil })
	if kube.ExitCode(err) != kube.ExitTimeout {
		t.Errorf("a time-out: %v", err)
	}

	err = cart(fake.NewClientBuilder().Build()).Follow(t.Context(), 0, func(*corev1.ConfigMap) (bool, error) {
		return false, errors.New("called")
	})
	if !apierrors.IsNotFound(err) || kube.ExitCode(err) != kube.ExitFailure {
		t.Errorf("a missing object: %v", err)
	}
}

func TestFollowOutlastsAWatchAndNeverGoesBack(t *testing.T) {
	at := func(version string) *corev1.ConfigMap {
		m := newConfigMap()
		m.ResourceVersion = version
		return m
	}
	ended, failed, last := watch.NewFakeWithChanSize(1, false), watch.NewFakeWithChanSize(1, false), watch.NewFakeWithChanSize(3, false)
	ended.Stop()
	failed.Error(&metav1.Status{})
	last.Add(at("9"))
	last.Modify(at("10"))
	last.Modify(at("11"))
	watches := []watch.Interface{ended, nil, failed, last}
	c := fake.NewClientBuilder().WithObjects(at("10")).WithInterceptorFuncs(interceptor.Funcs{
		Watch: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) (w watch.Interface, err error) {
			if w, watches = watches[0], watches[1:]; w == nil {
				err = errors.New("connection refused")
			}
			return w, err
		},
	}).Build()
	var shown string
	err := cart(c).Follow(t.Context(), time.Minute, func(m *corev1.ConfigMap) (bool, error) {
		shown += m.ResourceVersion + " "
		return m.ResourceVersion == "11", nil
	})
	if err != nil || shown != "10 11 " {
		t.Errorf("it showed %q, with the error %v", shown, err)
	}
}

func TestScreenSeparatesDrawingsThatDiffer(t *testing.T) {
	for format, want := range map[kube.Output]string{"": "a\n\nb\n", kube.YAML: "a\n---\nb\n", kube.JSON: "a\nb\n"} {
		var out strings.Builder
		screen := kube.Screen{Out: &out, Format: format}
		for _, drawing := range []string{"a\n", "a\n", "b\n"} {
			if screen.Next(drawing) {
				out.WriteString(drawing)
			}
		}
		if out.String() != want {
			t.Errorf("-o %q: got %q, want %q", format, out.String(), want)
		}
	}
}
