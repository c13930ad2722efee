package compare

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

func TestATakeoverOverwritesNoPasswordThatTheChartCouldNotSee(t *testing.T) {
	marks := argocd.Tracking{Method: argocd.TrackByAnnotation}
	secret := func(owner, password string) *unstructured.Unstructured {
		obj := Ref{apply.Key{Kind: "Secret", Namespace: "ns", Name: "db"}, "v1"}.Stub()
		if obj.Object["data"] = map[string]any{"password": password}; owner != "" {
			if err := marks.Stamp(obj, owner, "ns"); err != nil {
				t.Fatal(err)
			}
		}
		return obj
	}
	for name, c := range map[string]struct {
		owner, password                string
		generated, impersonate, refuse bool
	}{
		"its own":                       {owner: "shop", password: "old", generated: true, impersonate: true},
		"nobody's":                      {password: "old", generated: true},
		"nobody's, under impersonation": {password: "old", generated: true, impersonate: true, refuse: true},
		"another's":                     {owner: "other", password: "old", generated: true, refuse: true},
		"another's, with the same data": {owner: "other", password: "new", generated: true},
		"another's, as Git states it":   {owner: "other", password: "old"},
	} {
		desired := secret("shop", "new")
		if c.generated {
			apply.Annotate(desired, v1alpha1.AnnotationGeneratedFor, "release")
		}
		s := &Subject{Instance: "shop", Settings: &settings.Settings{Tracking: marks, Impersonate: c.impersonate}}
		if err := s.checkTakeover(desired, secret(c.owner, c.password)); (err != nil) != c.refuse {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
