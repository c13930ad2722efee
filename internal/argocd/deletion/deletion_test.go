package deletion

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

var byAnnotation = argocd.Tracking{Method: argocd.TrackByAnnotation}

// object reads "Kind.group namespace/name" and then YAML, in which @ stands for Argo CD's prefix.
func object(text string) *unstructured.Unstructured {
	if text == "" {
		return nil
	}
	words := strings.SplitN(text+" ", " ", 3)
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+strings.ReplaceAll(words[2], "@", "argocd.argoproj.io/")+"}"), &obj.Object); err != nil {
		panic(err)
	}
	kind, group, _ := strings.Cut(words[0], ".")
	namespace, name, _ := strings.Cut(words[1], "/")
	obj.SetAPIVersion(strings.TrimPrefix(group+"/v1", "/"))
	obj.SetKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

func marked(obj *unstructured.Unstructured, instance string) *unstructured.Unstructured {
	key := apply.KeyOf(obj)
	apply.Annotate(obj, v1alpha1.AnnotationTrackingID, fmt.Sprintf("%s:%s/%s:%s/%s", instance, key.Group, key.Kind, key.Namespace, key.Name))
	return obj
}

// guardsOf reads the Application from YAML, and its manifests as object does.
func guardsOf(app string, manifests ...string) *Guards {
	g := &Guards{App: &v1alpha1.Application{}, Instance: "shop", Tracking: byAnnotation, Home: true}
	if err := yaml.Unmarshal([]byte("{"+app+"}"), g.App); err != nil {
		panic(err)
	}
	g.App.Namespace, g.App.Name, g.App.Spec.Destination.Namespace = "argocd", "shop", "ns"
	g.Objects = func(yield func(desired, live *unstructured.Unstructured) bool) {
		for _, text := range manifests {
			if !yield(object(text), nil) {
				return
			}
		}
	}
	return g
}

func annotated(pairs string) string { return " metadata: {annotations: {" + pairs + "}}" }
func with(options string) string    { return annotated("@sync-options: '" + options + "'") }

const (
	plain = "ConfigMap ns/a"
	claim = "PersistentVolumeClaim ns/data"
	crd   = "CustomResourceDefinition.apiextensions.k8s.io /a"
	keep  = " metadata: {annotations: {helm.sh/resource-policy: keep}}"
	owned = " metadata: {ownerReferences: [{kind: SealedSecret, name: b}]}"
)

func TestDecide(t *testing.T) {
	prune, cascade, hook, force := Order{Cause: Prune, Prune: true}, Order{Cause: Cascade}, Order{Cause: Hook}, Order{Cause: Recreate, Force: true}
	options := func(order Order, options ...string) Order { order.Options = options; return order }
	const (
		secret   = "Secret ns/a"
		mounting = "CronJob.batch ns/c spec: {jobTemplate: {spec: {template: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}}}}"
		binding  = "RoleBinding.rbac.authorization.k8s.io ns/b roleRef: {kind: Role, name: "
	)
	for name, c := range map[string]struct {
		order                        Order
		live, desired, app, manifest string
		same                         bool
		want                         Outcome
	}{
		"prune":                              {order: prune, live: plain},
		"a sync that does not prune":         {order: Order{Cause: Prune}, live: plain, want: Skip},
		"Prune=false":                        {order: prune, live: plain + with("Prune=false"), want: Skip},
		"Prune=false in the operation":       {order: options(prune, "Prune=false"), live: plain, want: Skip},
		"Prune=false only in the spec":       {order: prune, live: plain, app: "spec: {syncPolicy: {syncOptions: [Prune=false]}}", want: Skip},
		"the object overrides the operation": {order: options(prune, "Prune=false"), live: plain + with("Prune=true")},
		"a misspelt key":                     {order: prune, live: plain + with("prune: False"), want: Keep},
		"a misspelt value":                   {order: prune, live: plain + with("Prune=flase"), want: Refuse},
		"Prune=confirm":                      {order: prune, live: plain + with("Prune=confirm"), want: Wait},
		"confirmed":                          {order: Order{Cause: Prune, Prune: true, Approved: true}, live: plain + with("Prune=confirm")},
		"Delete=false is about cascades":     {order: prune, live: plain + with("Delete=false")},
		"Helm's keep":                        {order: prune, live: claim + keep, want: Keep},
		"an owner":                           {order: prune, live: plain + owned, want: Disown},
		"Endpoints":                          {order: prune, live: "Endpoints ns/a", want: Disown},
		"a token": {
			order: prune, live: "Secret ns/a type: kubernetes.io/service-account-token," + annotated("kubernetes.io/service-account.uid: u"), want: Disown,
		},
		"an operator's version":   {order: prune, live: "ClusterServiceVersion.operators.coreos.com ns/a" + annotated("olm.operatorGroup: g"), want: Disown},
		"another installation's":  {order: prune, live: plain + annotated("@installation-id: other"), want: Disown},
		"a StatefulSet's claim":   {order: prune, live: claim + "-db-0", manifest: "StatefulSet.apps ns/db", want: Disown},
		"perhaps another's claim": {order: prune, live: claim + "-cache-0", manifest: "StatefulSet.apps ns/db", want: Inspect},
		"a mounted claim":         {order: prune, live: claim, manifest: mounting, want: Keep},
		"a claim no longer used":  {order: prune, live: claim + "x", manifest: mounting},
		"a bound volume":          {order: prune, live: "PersistentVolume /v", manifest: claim + " spec: {volumeName: v}", want: Keep},
		"a CRD":                   {order: prune, live: crd, want: Keep},
		"the managed namespace":   {order: prune, live: "Namespace /ns", app: "spec: {syncPolicy: {managedNamespaceMetadata: {}}}", want: Disown},
		"a namespace in use":      {order: prune, live: "Namespace /ns", manifest: plain, want: Keep},
		"another namespace":       {order: prune, live: "Namespace /old", manifest: plain, want: Inspect},
		"the control namespace":   {order: cascade, live: "Namespace /argocd", want: Keep},
		"a scope not yet known":   {order: prune, live: "Thing.example.com /a", manifest: "Thing.example.com ns/a", want: Disown},
		"declared by another":     {order: prune, live: plain + annotated("flotilla.dev/wanted-by: 'shop,other'"), want: Inspect},
		"declared by itself":      {order: prune, live: plain + annotated("flotilla.dev/wanted-by: shop")},

		"cascade":                     {order: cascade, live: plain + with("Prune=false")},
		"cascade, Delete=false":       {order: cascade, live: plain, app: "spec: {syncPolicy: {syncOptions: [Delete=false]}}", want: Keep},
		"cascade, a sign not synced":  {order: cascade, live: plain, desired: plain + with("Delete=false"), want: Keep},
		"cascade, keep":               {order: cascade, live: plain + keep, want: Keep},
		"cascade, an owner":           {order: cascade, live: plain + owned, want: Disown},
		"cascade, itself":             {order: cascade, live: "Application.argoproj.io argocd/shop", want: Disown},
		"cascade, a child":            {order: cascade, live: "Application.argoproj.io argocd/child"},
		"cascade, Prune=confirm":      {order: cascade, live: plain + with("Prune=confirm"), want: Wait},
		"cascade, Delete=confirm":     {order: cascade, live: plain + with("Delete=confirm"), want: Wait},
		"cascade, confirm not synced": {order: cascade, live: plain, app: "status: {resources: [{kind: ConfigMap, namespace: ns, name: a, requiresDeletionConfirmation: true}]}", want: Wait},

		"force":                        {order: force, live: plain, desired: plain},
		"Force=true on the object":     {order: Order{Cause: Recreate}, live: plain + keep, desired: plain + with("Force=true")},
		"Force=true in syncOptions":    {order: options(Order{Cause: Recreate}, "Force=true", "Replace=true"), live: plain, desired: plain, want: Skip},
		"force, server-side":           {order: options(force, "ServerSideApply=true"), live: plain, desired: plain, want: Keep},
		"force, a protected object":    {order: force, live: plain + with("Delete=false"), desired: plain, want: Keep},
		"force, a namespace":           {order: force, live: "Namespace /ns", desired: "Namespace /ns" + with("Force=true"), want: Keep},
		"force, a CRD":                 {order: force, live: crd, desired: crd, want: Keep},
		"force, a claim":               {order: force, live: claim, desired: claim, want: Keep},
		"a claim that forces itself":   {order: Order{Cause: Recreate}, live: claim, desired: claim + with("Force=true")},
		"such a claim, unchanged":      {order: Order{Cause: Recreate}, live: claim, desired: claim + with("Force=true,Replace=true"), same: true, want: Keep},
		"a binding with a new role":    {order: Order{Cause: Recreate}, live: binding + "a}", desired: binding + "b}"},
		"a binding with the same role": {order: Order{Cause: Recreate}, live: binding + "a, apiGroup: rbac}", desired: binding + "a}", want: Skip},
		"force, a child Application": {
			order: force, live: "Application.argoproj.io argocd/child metadata: {finalizers: [" + v1alpha1.FinalizerResources + "]}", desired: plain, want: Keep,
		},

		"a hook":               {order: hook, live: plain, desired: plain},
		"a hook to keep":       {order: hook, live: plain, desired: plain + keep, want: Keep},
		"a Job runs once":      {order: hook, live: "Job.batch ns/j" + keep},
		"a namespace as hook":  {order: hook, live: "Namespace /ns", want: Keep},
		"a CRD as hook":        {order: hook, live: crd, want: Keep},
		"a claim as hook":      {order: hook, live: claim, desired: claim + annotated("helm.sh/hook-delete-policy: before-hook-creation"), want: Keep},
		"a claim for one sync": {order: hook, live: claim, desired: claim + annotated("helm.sh/hook-delete-policy: hook-succeeded")},

		"a Secret as hook":         {order: hook, live: secret + " type: Opaque", desired: secret + " data: {a: b}", want: Keep},
		"a Secret for one sync":    {order: hook, live: secret, desired: secret + " data: {a: b}," + annotated("@hook-delete-policy: HookSucceeded")},
		"a Secret that others set": {order: hook, live: secret, desired: secret},
		"an immutable Secret":      {order: hook, live: secret + " immutable: true, data: {a: c}", desired: secret + " data: {a: b}"},
		"such a Secret, unchanged": {order: hook, live: secret + " immutable: true, data: {a: b}", desired: secret + " immutable: true, data: {a: b}", want: Keep},
		"a Secret of another type": {order: hook, live: secret + " type: a", desired: secret + " data: {a: b}"},
	} {
		var manifests []string
		if c.manifest != "" {
			manifests = append(manifests, c.manifest)
		}
		got := guardsOf(c.app, manifests...).Decide(Request{Order: c.order, Live: marked(object(c.live), "shop"), Desired: object(c.desired), Modified: !c.same})
		if got.Outcome != c.want || (got.Reason == "") != got.Allowed() {
			t.Errorf("%s: got %+v, want the outcome %d", name, got, c.want)
		}
	}
}

func TestGuardsThatReadMoreThanTheObject(t *testing.T) {
	prune, cascade := Order{Cause: Prune, Prune: true}, Order{Cause: Cascade}
	namespace := marked(object("Namespace /old"), "shop")
	evidence := func(e Evidence) func(*Guards) {
		return func(g *Guards) { g.Evidence = map[apply.Key]Evidence{apply.KeyOf(namespace): e} }
	}
	byLabel := func(g *Guards) { g.Tracking = argocd.Tracking{Method: argocd.TrackByLabel, Label: "app"} }
	owner := marked(object("ExternalSecret.example.com ns/a metadata: {uid: o}"), "shop")
	owning := func(options string) func(*Guards) {
		secret := object("Secret ns/a metadata: {ownerReferences: [{uid: o}], annotations: {@sync-options: '" + options + "'}}")
		return func(g *Guards) {
			g.Objects = func(yield func(_, _ *unstructured.Unstructured) bool) { yield(secret, secret) }
		}
	}
	holding := func(text string) func(*Guards) {
		return func(g *Guards) {
			evidence(Evidence{})(g)
			g.Objects = func(yield func(_, _ *unstructured.Unstructured) bool) { yield(nil, marked(object(text), "shop")) }
		}
	}
	const takenOver = "Secret old/a metadata: {ownerReferences: [{kind: ExternalSecret, name: a}], managedFields: [{manager: argocd-controller}]}"
	twin := object("Thing.new.example.com ns/a metadata: {uid: u}")
	for name, c := range map[string]struct {
		order Order
		live  *unstructured.Unstructured
		vary  func(*Guards)
		want  Outcome
	}{
		"an empty namespace":                {prune, namespace, evidence(Evidence{}), Allow},
		"a needed namespace":                {cascade, namespace, evidence(Evidence{Need: "yes"}), Keep},
		"a namespace with a surplus object": {prune, namespace, holding("ConfigMap old/a"), Allow},
		"a namespace with a spared object":  {cascade, namespace, holding(takenOver), Keep},
		"a spared object elsewhere":         {cascade, namespace, holding(plain + keep), Allow},
		"a namespace with Endpoints":        {prune, namespace, holding("Endpoints old/a"), Allow},
		"a prune in doubt":                  {prune, namespace, evidence(Evidence{Err: errors.New("down")}), Keep},
		"a cascade in doubt":                {cascade, namespace, evidence(Evidence{Err: errors.New("down")}), Wait},
		"the owner of a manifest's object":  {prune, owner, owning(""), Keep},
		"such an owner in a cascade":        {cascade, owner, owning(""), Allow},
		"the owner of a kept object":        {cascade, owner, owning("Delete=false"), Keep},
		"an unreadable kind":                {prune, marked(object(plain), "shop"), func(g *Guards) { g.Unreadable = "Pod" }, Keep},
		"incomplete discovery":              {prune, marked(object(plain), "shop"), func(g *Guards) { g.Undiscovered = "a/v1" }, Keep},
		"another's object":                  {cascade, marked(object(plain), "other"), func(*Guards) {}, Disown},
		"a hook's name is taken":            {Order{Cause: Hook}, marked(object(plain), "other"), func(*Guards) {}, Refuse},
		"a copied label":                    {prune, object(claim + " metadata: {labels: {app: shop}}"), byLabel, Disown},
		"a label that a sync set":           {prune, object(claim + " metadata: {labels: {app: shop}, managedFields: [{manager: argocd-controller}]}"), byLabel, Allow},
		"one object in two groups": {prune, marked(object("Thing.old.example.com ns/a metadata: {uid: u}"), "shop"), func(g *Guards) {
			g.Objects = func(yield func(_, _ *unstructured.Unstructured) bool) { yield(twin, twin) }
		}, Disown},
	} {
		g := guardsOf("")
		c.vary(g)
		if got := g.Decide(Request{Order: c.order, Live: c.live}); got.Outcome != c.want {
			t.Errorf("%s: got %+v, want the outcome %d", name, got, c.want)
		}
	}
}

func TestNeed(t *testing.T) {
	namespace, ordinal := apply.Key{Kind: "Namespace", Name: "ns"}, apply.KeyOf(object(claim+"-db-12"))
	for name, c := range map[string]struct {
		key       apply.Key
		neighbour *unstructured.Unstructured
		needed    bool
	}{
		"what Kubernetes puts there": {namespace, object("ServiceAccount ns/default"), false},
		"its own object":             {namespace, marked(object(plain), "shop"), false},
		"its own that it cannot see": {namespace, marked(object("Secret ns/forbidden"), "shop"), true},
		"its old hook":               {namespace, marked(object("Job.batch ns/j"+annotated("@hook: PreSync")), "shop"), false},
		"nobody's claim":             {namespace, object(claim + "-db-0"), true},
		"an operator's claim":        {namespace, object(claim + owned), true},
		"a claim that is going":      {namespace, object(claim + " metadata: {deletionTimestamp: '2026-01-05T12:00:00Z'}"), false},
		"another's":                  {namespace, marked(object(plain), "other"), true},
		"another's that is going":    {namespace, marked(object(plain+" metadata: {deletionTimestamp: '2026-01-05T12:00:00Z'}"), "other"), false},
		"its own that is kept":       {namespace, marked(object(claim+keep), "shop"), true},
		"nobody's with a sign":       {namespace, object(plain + with("Delete=false")), true},
		"a StatefulSet":              {ordinal, object("StatefulSet.apps ns/db"), true},
		"another StatefulSet":        {ordinal, object("StatefulSet.apps ns/b"), false},
	} {
		g := guardsOf("")
		g.Objects = func(yield func(_, _ *unstructured.Unstructured) bool) { yield(nil, marked(object(plain), "shop")) }
		if got := g.Need(c.key, c.neighbour); (got != "") != c.needed {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// Whatever else is asked for, a sign of being wanted never makes a deletion possible, and Helm's rules out every removal.
func TestASignNeverAllowsMore(t *testing.T) {
	options := rapid.SliceOfN(rapid.SampledFrom([]string{"Prune=true", "Delete=true", "Force=true", "Replace=true", "ServerSideApply=true", "Prune=confirm"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{plain, claim, crd, "Job.batch ns/j", "Namespace /ns"}).Draw(t, "object") + with(strings.Join(options.Draw(t, "own"), ","))
		r := Request{Live: marked(object(text), "shop"), Desired: object(text), Modified: rapid.Bool().Draw(t, "modified"), Order: Order{
			Cause: rapid.SampledFrom([]Cause{Prune, Cascade, Recreate, Hook}).Draw(t, "cause"), Options: options.Draw(t, "options"),
			Prune: rapid.Bool().Draw(t, "prune"), Force: rapid.Bool().Draw(t, "force"), Approved: rapid.Bool().Draw(t, "approved"),
		}}
		before := guardsOf("").Decide(r)
		apply.Annotate(r.Live, helmPolicy, "keep")
		if after := guardsOf("").Decide(r); (before.Spared() || r.Cause&(Prune|Cascade) != 0) && !after.Spared() {
			t.Fatalf("%+v without the sign, and %+v with it", before, after)
		}
	})
}
