package shard_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func (f *fleet) secret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}}
}

func TestWhatAReconcileReadsWakesIt(t *testing.T) {
	type read func(context.Context, client.ObjectKey) (*corev1.Secret, error)
	ways := map[string]func(*replica) read{
		"shared": func(r *replica) read { return shard.Share[*corev1.Secret](r.Fleet, shard.CacheOptions{}).Get },
		"tracked": func(r *replica) read {
			return func(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
				secret := &corev1.Secret{}
				return secret, r.Track(ctx, key, secret)
			}
		},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			var get read
			// A Widget has as much as the Secret that its want names has entries, or -1 without one.
			f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
				have := -1
				if secret, err := get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: fmt.Sprint("s", w.Want)}); err == nil {
					have = len(secret.Data)
				} else if client.IgnoreNotFound(err) != nil {
					return err
				}
				if have == w.Have {
					return nil
				}
				return setHave(ctx, r, w, have)
			})
			f.prepare = func(r *replica) { get = way(r) }
			r := f.grow(1)[0]
			waitFor := func(name string, have int) {
				t.Helper()
				testbed.Eventually(t, name+" to follow", func() error { return testbed.Compare("have", f.get(name).Have, have) })
			}
			w, secret := f.create("w", 1), f.secret("s1")
			f.create("witness", 1)
			waitFor("w", -1)
			testbed.Must(t, bed.Client.Create(t.Context(), secret))
			waitFor("w", 0)
			bed.Patch(f.t, secret, `{"stringData":{"a":"1"}}`)
			waitFor("w", 1)
			waitFor("witness", 1)

			start, before := time.Now(), r.reconciled.of("w")
			r.widgets.Enqueue(client.ObjectKeyFromObject(w))
			testbed.Eventually(t, "a resync", func() error { return atLeast("reconciles", r.reconciled.of("w"), before+1) })
			testbed.Consistently(t, time.Second, "quiet", func() error { return testbed.Compare("requests", len(f.requests(start)), 0) })

			bed.Patch(f.t, w, `{"want":2}`)
			waitFor("w", -1)
			before = r.reconciled.of("w")
			for i := range 5 {
				bed.Patch(f.t, secret, fmt.Sprintf(`{"stringData":{"b%d":"1"}}`, i))
				waitFor("witness", i+2)
			}
			// One more pass may follow its own last write.
			testbed.Must(t, testbed.Compare("its being woken by what it no longer reads", r.reconciled.of("w") > before+1, false))
			testbed.Must(t, bed.Client.Delete(t.Context(), secret))
			waitFor("witness", -1)
		})
	}
}

func TestPeekReturnsANamespaceOrAll(t *testing.T) {
	f := newFleet(t, makeParts)
	f.neighbours = []string{bed.Namespace(t)}
	far := f.secret("far")
	far.Namespace = f.neighbours[0]
	for _, secret := range []*corev1.Secret{f.secret("b"), f.secret("a"), far} {
		testbed.Must(t, bed.Client.Create(t.Context(), secret))
	}
	secrets := shard.Share[*corev1.Secret](f.grow(1)[0].Fleet, shard.CacheOptions{})
	near, err := secrets.Peek(t.Context(), f.namespace)
	testbed.Must(t, errors.Join(err, testbed.Compare("Secrets in the namespace", len(near), 2)))
	all, err := secrets.Peek(t.Context(), "")
	testbed.Must(t, errors.Join(err, testbed.Compare("all Secrets", len(all), 3), testbed.Compare("the first", near[0].Name, "a")))
}

func TestScanServesUnlabelledObjectsFromTheirOwnSlots(t *testing.T) {
	f := newFleet(t, idle)
	var scanned tally
	f.prepare = func(r *replica) {
		wanted := func(o metav1.Object) bool { return o.GetAnnotations()["wanted"] != "" }
		shard.Scan(r.Fleet, corev1.SchemeGroupVersion.WithKind("Secret"), wanted, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
			Name: "secret",
			Reconcile: func(_ context.Context, o *metav1.PartialObjectMetadata) (time.Duration, error) {
				scanned.add(r.name + "/" + o.Name)
				return 0, nil
			},
		})
	}
	replicas := f.grow(2)
	name := f.nameOn(replicas[0], "s")
	testbed.Must(t, errors.Join(bed.Client.Create(t.Context(), f.secret("unwanted")), bed.Client.Create(t.Context(), f.secret(name))))
	bed.Patch(f.t, f.secret(name), `{"metadata":{"annotations":{"wanted":"yes"}}}`)
	for _, r := range replicas {
		testbed.Must(t, testbed.Compare("reconciles by the other replica", scanned.of(replicas[1].name+"/"+name), 0))
		if r == replicas[1] {
			replicas[0].stop()
		}
		testbed.Eventually(t, r.name+" to serve it", func() error { return atLeast("reconciles", scanned.of(r.name+"/"+name), 1) })
		testbed.Must(t, testbed.Compare("Secrets kept", r.metric(t, "flotilla_objects", "kind", "Secret"), 1))
	}
	for _, request := range f.requests(time.Time{}) {
		testbed.Must(t, testbed.Compare("the request "+request.URI, request.Verb, "list"))
	}
}

func TestAScanOfAServedKindIsNotSentOtherReplicasObjects(t *testing.T) {
	f := newFleet(t, idle)
	var offered, scanned tally
	f.prepare = func(r *replica) {
		kind, err := r.Client().GroupVersionKindFor(&Widget{})
		testbed.Must(t, err)
		keep := func(o metav1.Object) bool {
			if o.GetAnnotations()["wanted"] != "" {
				offered.add(r.name)
			}
			return o.GetAnnotations()["wanted"] != ""
		}
		shard.Scan(r.Fleet, kind, keep, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
			Name: "scan",
			Reconcile: func(_ context.Context, o *metav1.PartialObjectMetadata) (time.Duration, error) {
				scanned.add(r.name + "/" + o.Name)
				return 0, nil
			},
		})
	}
	replicas := f.grow(2)
	first, second := replicas[0], replicas[1]
	ours, theirs := f.nameOn(first, "w"), f.nameOn(second, "w")
	f.create(ours, 0)
	f.create(theirs, 0)
	scannedBy := func(r *replica, name string) {
		t.Helper()
		testbed.Eventually(t, r.name+" to scan "+name, func() error { return atLeast("reconciles", scanned.of(r.name+"/"+name), 1) })
	}
	testbed.Eventually(t, "both to be labelled", func() error {
		return errors.Join(atLeast("reconciles", first.reconciled.of(ours), 1), atLeast("reconciles", second.reconciled.of(theirs), 1))
	})
	testbed.Eventually(t, "the status to count the Widgets that are served", func() error {
		members := f.status().Members
		return testbed.Compare("Widgets", members[0].Objects["Widget"]+members[1].Objects["Widget"], 2)
	})
	bed.Patch(f.t, f.widget(ours), `{"metadata":{"annotations":{"wanted":"yes"}}}`)
	scannedBy(first, ours)
	testbed.Must(t, testbed.Compare("objects sent to the other replica", offered.of(second.name), 0))
	first.stop()
	scannedBy(second, ours)
}

func TestAMirrorFollowsTheReplicasSlots(t *testing.T) {
	const label = "test.flotilla.dev/slot"
	f := newFleet(t, idle)
	first := f.grow(1)[0]
	for i := range 12 {
		secret := f.secret(fmt.Sprint("s", i))
		secret.Labels = map[string]string{label: strconv.Itoa(f.slot(secret.Name))}
		testbed.Must(t, bed.Client.Create(t.Context(), secret))
	}
	gated, err := first.Gate(first.Config())
	testbed.Must(t, err)
	var changes tally
	mirror, err := first.Mirror(shard.MirrorOptions{
		Config: gated, Kind: corev1.SchemeGroupVersion.WithKind("Secret"), Resource: "secrets", Namespaces: []string{f.namespace}, Label: label,
		OnChange: func(_, after *unstructured.Unstructured) { changes.add(after.GetKind()) },
	})
	testbed.Must(t, err)
	defer mirror.Stop()
	testbed.Must(t, mirror.Wait(t.Context(), f.widget("s0")))
	testbed.Must(t, errors.Join(testbed.Compare("objects", mirror.Len(), 12), testbed.Compare("changes", changes.of("Secret"), 12)))

	f.grow(1)
	owner := f.owners()
	for i := range 12 {
		secret := f.secret(fmt.Sprint("s", i))
		testbed.Must(t, testbed.Compare(secret.Name+" being kept", mirror.Get(client.ObjectKeyFromObject(secret)) != nil, owner(secret.Name) == first))
	}
}

func TestAControllerStartsWhenItsCRDArrives(t *testing.T) {
	f := newFleet(t, idle)
	served := make(chan struct{})
	f.prepare = func(r *replica) {
		done := sync.OnceFunc(func() { close(served) })
		shard.NewController(r.Fleet, shard.ControllerOptions[*Gadget]{
			Name:      "gadget",
			Reconcile: func(context.Context, *Gadget) (time.Duration, error) { done(); return 0, nil },
		})
	}
	r := f.grow(1)[0]
	testbed.Must(t, testbed.Compare("its being up", r.metric(t, "flotilla_controller_up", "controller", "gadget"), 0))

	// A member that lacks the controller shows as unserved slots.
	f.prepare = func(*replica) {}
	lacking := f.grow(1)[1]
	name := f.nameOn(r, "g")
	bed.Apply(t, "", crd("Gadget"))
	testbed.Eventually(t, "the kind", func() error {
		return bed.Client.Create(t.Context(), &Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}})
	})
	testbed.Eventually(t, "the mismatch to show", func() error {
		return testbed.Compare("unserved", r.metric(t, "flotilla_slots_unserved", "controller", "gadget"), lacking.metric(t, "flotilla_slots_held"))
	})
	<-served
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	f := newFleet(t, idle)
	run := func() error { return f.newReplica("r", bed.ConfigFor(t, "nobody")).Run(t.Context()) }
	if err := run(); !errors.Is(err, shard.ErrMissingPermissions) || !strings.Contains(err.Error(), "update, delete on leases.coordination.k8s.io in namespace "+f.namespace) {
		t.Fatal(err)
	}
	bed.Apply(t, f.namespace, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [
  {apiGroups: [coordination.k8s.io, ""], resources: [leases, configmaps], verbs: ["*"]},
  {apiGroups: [test.flotilla.dev], resources: [widgets], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: User, name: nobody}]}`)
	testbed.Eventually(t, "the last missing right to be named", func() error {
		return testbed.Compare("the error", fmt.Sprint(run()),
			"controller widget: missing permissions; grant the fleet's user: patch on widgets.test.flotilla.dev in namespace "+f.namespace)
	})
}
