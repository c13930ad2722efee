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
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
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

func TestOutput(t *testing.T) {
	obj := newConfigMap()
	obj.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "hidden"}}
	for format, want := range map[kube.Output]string{
		kube.Name: "configmap/cart\n",
		kube.YAML: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: cart\n  namespace: shop\n",
	} {
		var got strings.Builder
		if err := format.Print(&got, scheme.Scheme, obj); err != nil || got.String() != want {
			t.Errorf("-o %s: got %q, %v; want %q", format, got.String(), err, want)
		}
	}
	for format, want := range map[kube.Output]string{
		kube.Name: "configmap/cart\n",
		kube.YAML: "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: cart\n    namespace: shop\nkind: List\n",
	} {
		var got strings.Builder
		if err := format.PrintList(&got, scheme.Scheme, []client.Object{obj}); err != nil || got.String() != want {
			t.Errorf("a list, -o %s: got %q, %v; want %q", format, got.String(), err, want)
		}
	}
	if err := new(kube.Output).Set("xml"); err == nil {
		t.Error("-o xml was accepted")
	}
}

func TestFollow(t *testing.T) {
	key := client.ObjectKeyFromObject(newConfigMap())
	follow := func(timeout time.Duration, done func(client.Client, *corev1.ConfigMap) (bool, error)) error {
		c := fake.NewClientBuilder().WithObjects(newConfigMap()).Build()
		return kube.Follow(t.Context(), c, key, timeout, func(m *corev1.ConfigMap) (bool, error) { return done(c, m) })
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

	err = kube.Follow(t.Context(), fake.NewClientBuilder().Build(), key, 0, func(*corev1.ConfigMap) (bool, error) {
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
	err := kube.Follow(t.Context(), c, client.ObjectKeyFromObject(at("")), time.Minute, func(m *corev1.ConfigMap) (bool, error) {
		shown += m.ResourceVersion + " "
		return m.ResourceVersion == "11", nil
	})
	if err != nil || shown != "10 11 " {
		t.Errorf("it showed %q, with the error %v", shown, err)
	}
}
