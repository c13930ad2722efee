package application

import (
	"context"
	"fmt"
	"slices"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// checkReach comes before a cascade is taken for complete. It waits for objects that the cluster's Secret has put
// out of reach. Those that the project or the settings forbid must stay, as they do under Argo CD, and it names them.
func (v *visit) checkReach(ctx context.Context, step decide.RemovalStep) error {
	if !slices.ContainsFunc(step.Drop, decide.IsCascadeFinalizer) {
		return nil
	}
	var unlisted, forbidden []apply.Key
	s := v.subject
	for _, key := range deployed(v.app, s.Cluster.Server) {
		switch {
		case key.Kind == "CustomResourceDefinition": // No cascade deletes one.
		case s.Settings.Excluded(key.GroupKind(), s.Cluster.Server) || s.Project.Permit(key, s.Cluster) != nil:
			forbidden = append(forbidden, key)
		case !s.Cluster.Manages(key.Namespace):
			unlisted = append(unlisted, key)
		}
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("the Secret of cluster %s no longer covers %s: list their namespaces there again, or remove the Application's finalizer to leave them",
			s.Cluster, namesOf(unlisted))
	}
	if len(forbidden) > 0 {
		v.events.Warning(ctx, v.app, "ResourcesLeftBehind", "Deleted without the objects that its project or the settings forbid: "+namesOf(forbidden))
	}
	return nil
}

// outOfReach words the objects that this comparison has dropped from status without having seen them go, or is "".
// No later prune or cascade will know of them.
func (f *refresh) outOfReach() string {
	if f.subject == nil || len(f.subject.Cluster.Namespaces()) == 0 {
		return ""
	}
	lost := slices.DeleteFunc(deployed(f.stored, f.subject.Cluster.Server), func(key apply.Key) bool {
		is := func(r v1alpha1.ResourceStatus) bool { return compare.KeyOf(r) == key }
		return f.subject.Cluster.Manages(key.Namespace) || !slices.ContainsFunc(f.stored.Status.Resources, is) || slices.ContainsFunc(f.app.Status.Resources, is)
	})
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("These objects have left the sources, but stay, since the Secret of cluster %s no longer covers them: %s", f.subject.Cluster, namesOf(lost))
}
