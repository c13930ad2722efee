package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/argocd/health"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/cli/preview"
)

type comparer struct {
	*checker
	api     client.Client
	control preview.Control
	preview *preview.Previewer
	health  *health.Rules
}

func (c *checker) compareAll(ctx context.Context, api client.Client, apps []client.ObjectKey) error {
	config, err := c.cluster.RESTConfig()
	if err != nil {
		return err
	}
	control, err := preview.ReadControl(ctx, api, c.controlNamespace)
	if err != nil {
		return err
	}
	each := &comparer{checker: c, api: api, control: control, preview: preview.New(config, control), health: health.NewRules(c.settings, c.ourRules)}
	defer each.preview.Close()
	var group errgroup.Group
	group.SetLimit(workers)
	for _, key := range apps {
		group.Go(func() error {
			f := finding{Kind: "Application", Namespace: key.Namespace, Name: key.Name}
			if err := each.compareOne(ctx, key, f); err != nil {
				c.add(&c.Unchecked, f, "not compared: "+err.Error())
			}
			return nil
		})
	}
	return group.Wait()
}

// compareOne reads the Application anew, since the list may be minutes old, and renders the revisions that its status is about.
func (c *comparer) compareOne(ctx context.Context, key client.ObjectKey, f finding) error {
	app := &v1alpha1.Application{}
	switch err := c.api.Get(ctx, key, app); {
	case err != nil:
		return client.IgnoreNotFound(err)
	case app.Operation != nil:
		return errors.New("an operation is running")
	case app.Status.Sync.Status == "":
		return errors.New("it has no status yet")
	}
	how := preview.Options{Revisions: app.Status.Sync.Revisions, ServerSide: c.serverSide}
	if !app.Spec.MultiSource() {
		how.Revisions = []string{app.Status.Sync.Revision}
	}
	subject, comparison, err := c.preview.Compare(ctx, app, how)
	forbidden := func(item compare.Item) bool { return apierrors.IsForbidden(item.Rejection) }
	if how.NoDryRuns = err == nil && slices.ContainsFunc(comparison.Items, forbidden); how.NoDryRuns {
		subject, comparison, err = c.preview.Compare(ctx, app, how)
	}
	broken := errors.As(err, &compare.Fault{}) || errors.As(err, &preview.RenderError{}) && !errors.Is(err, source.ErrUnreachable)
	switch {
	case broken && c.control.NoSecrets != nil:
		return fmt.Errorf("%w; this may be for want of credentials: %w", err, c.control.NoSecrets)
	case broken && app.Status.Sync.Status != v1alpha1.SyncUnknown:
		c.add(&c.Disagreements, f, fmt.Sprintf("Argo CD says %s, and the fleet would fail: %v", app.Status.Sync.Status, err))
	case broken:
	case err != nil:
		return err
	default:
		found := c.disagreements(subject, comparison)
		if how.NoDryRuns && len(found) > 0 {
			found = append(found, "(diffed without the server's dry run, which needs the right to patch)")
		}
		c.add(&c.Disagreements, f, found...)
		c.add(&c.Prunes, f, prunes(subject, comparison)...)
		for _, item := range comparison.Items {
			if item.Desired != nil {
				c.addKeys(f, item.String()+": ", settings.UnservedAnnotations(item.Desired.GetAnnotations()))
			}
		}
	}
	c.count(&c.Compared)
	return nil
}

func (c *comparer) disagreements(subject *compare.Subject, comparison *compare.Comparison) (found []string) {
	differ := func(what, theirs, ours string) {
		if theirs != ours {
			found = append(found, fmt.Sprintf("%s: Argo CD says %s, the fleet %s", what, cmp.Or(theirs, "nothing of it"), cmp.Or(ours, "nothing of it")))
		}
	}
	status := subject.App.Status
	if differ("sync status", string(status.Sync.Status), string(comparison.Status())); status.Sync.Status == v1alpha1.SyncUnknown {
		return found
	}
	resources := subject.Resources(comparison, c.health.Assess)
	differ("health", string(status.Health.Status), string(subject.Health(comparison, resources)))
	theirs, ours := syncStatuses(status.Resources), syncStatuses(resources)
	for _, object := range slices.Sorted(maps.Keys(labels.Merge(theirs, ours))) {
		differ(object, theirs[object], ours[object])
	}
	return found
}

func syncStatuses(resources []v1alpha1.ResourceStatus) map[string]string {
	all := map[string]string{}
	for _, r := range resources {
		switch object := compare.KeyOf(r).String(); {
		case r.Hook:
		case r.RequiresPruning:
			all[object] = "surplus"
		default:
			all[object] = string(r.Status)
		}
	}
	return all
}

func prunes(subject *compare.Subject, c *compare.Comparison) (found []string) {
	for _, item := range c.Items {
		if !item.Surplus() {
			continue
		}
		when := "by the next sync that prunes"
		switch automated, verdict := subject.App.Spec.AutoSync(), item.Prune(nil); {
		case verdict.Spared():
			continue
		case verdict.Outcome == deletion.Wait:
			when = "once that is confirmed"
		case automated != nil && automated.Prune:
			when = "automatically"
		}
		if item.Prune(nil).Outcome == deletion.Inspect {
			when += ", unless others need it"
		}
		found = append(found, item.String()+", "+when)
	}
	return found
}
