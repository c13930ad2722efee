package move

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

func TestSubjects(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(`{current-context: a, contexts: [{name: a, context: {cluster: a, namespace: shop}}],
clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]}`), 0o600))
	t.Setenv("KUBECONFIG", path)
	for args, want := range map[string]string{
		"rollout a b a":               "[{Rollout shop a} {Rollout shop b}]",
		"rollout.argoproj.io/a App/b": "[{Rollout shop a} {Application argocd b}]",
		"ns other":                    "[{ other }]",
		"":                            "name what to move",
		"rollout":                     `"rollout" names no object`,
		"rollout a/b":                 `"rollout/a/b" names no object`,
		"deployment/a":                `cannot move a "deployment"`,
	} {
		o := &options{cluster: kube.NewFlags(), argoCDNamespace: "argocd"}
		if got := fmt.Sprint(o.subjects(strings.Fields(args), false)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}

func TestWhatAdoptTakes(t *testing.T) {
	m := &mover{options: &options{adopt: true, instanceID: "new", originalID: "old"}}
	for _, c := range []struct {
		kind, id string
		skipped  bool
		want     place
	}{
		{kindRollout, "old", false, atSource},
		{kindRollout, "new.moving", false, atSource},
		{kindRollout, "new", false, atTarget},
		{kindRollout, "", false, elsewhere},
		{kindRollout, "third.moving", false, elsewhere},
		{kindApplication, "", false, atSource},
		{kindApplication, "new.moving", true, atSource},
		{kindApplication, "new", false, atSource},
		{kindApplication, "new", true, atTarget},
		{kindApplication, "old", true, elsewhere},
	} {
		obj := &object{}
		obj.Kind, obj.Labels = c.kind, map[string]string{rollouts.LabelInstanceID: c.id}
		if c.kind == kindApplication {
			obj.Labels = map[string]string{applications.LabelInstanceID: c.id}
			obj.Annotations = map[string]string{applications.AnnotationSkipReconcile: fmt.Sprint(c.skipped)}
		}
		if got, _ := m.placeOf(obj); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAdoptRefusesWhatNoReplicaWouldServe(t *testing.T) {
	serving := shard.MemberStatus{Name: "a", Controllers: []string{"rollout"}}
	for want, members := range map[string][]shard.MemberStatus{
		"no replica of the fleet is running":           nil,
		"b does not run the rollout controller":        {serving, {Name: "b", Controllers: []string{"analysis"}}},
		"b does not watch the namespace shop":          {serving, {Name: "b", Controllers: serving.Controllers, Namespaces: []string{"other"}}},
		"the fleet's rollout controller waits: frozen": {serving, {Name: "b", Controllers: serving.Controllers, Held: map[string]string{"rollout": "frozen"}}},
	} {
		m := &mover{options: &options{adopt: true, instanceID: "new"}}
		m.running.members = func() ([]shard.MemberStatus, error) { return members, nil }
		obj := &object{ObjectMeta: named("web", "")}
		obj.Kind = kindRollout
		if err := m.admit(t.Context(), obj); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
