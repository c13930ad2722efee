package preview

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/destination"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// A cluster is a destination.
type cluster struct {
	client  client.Client
	version string
	apis    []string
	// tracked holds, for a kind in a namespace, the objects of each Application.
	tracked once[compare.Ref, map[string][]compare.Ref]
}

func connect(ctx context.Context, to settings.Cluster, home *rest.Config) (*cluster, error) {
	config, err := destination.RESTConfig(to, home)
	if err != nil {
		return nil, err
	}
	config.WarningHandlerWithContext = rest.NoWarnings{}
	c := &cluster{}
	if c.client, err = client.New(config, client.Options{}); err != nil {
		return nil, err
	}
	return c, c.discover(ctx, config)
}

func (c *cluster) discover(ctx context.Context, config *rest.Config) error {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	info, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	_, lists, err := server.ServerGroupsAndResourcesWithContext(ctx)
	down, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return err
	}
	c.version = info.GitVersion
	for groupVersion := range down {
		c.apis = append(c.apis, groupVersion.String(), groupVersion.String()+render.UnknownKinds)
	}
	for _, list := range lists {
		c.apis = append(c.apis, list.GroupVersion)
		for _, resource := range list.APIResources {
			c.apis = append(c.apis, list.GroupVersion+"/"+resource.Kind)
		}
	}
	return nil
}

// live also finds the surplus objects that status does not list, among the kinds and namespaces in use.
type live struct {
	compare.Live
	*cluster
	subject *compare.Subject
}

func (c *cluster) liveFor(subject *compare.Subject) compare.Live {
	return live{compare.Direct(applier.New(c.client, argocd.FieldManager)), c, subject}
}

func (l live) Observe(ctx context.Context, refs []compare.Ref) (compare.Objects, error) {
	all, seen := slices.Clone(refs), map[compare.Ref]bool{}
	for _, group := range refs {
		if group.Name = ""; seen[group] {
			continue
		}
		seen[group] = true
		tracked, err := l.tracked.get(group, func() (map[string][]compare.Ref, error) { return l.list(ctx, group) })
		if err != nil {
			return nil, err
		}
		all = append(all, tracked[l.subject.Instance]...)
	}
	return l.Live.Observe(ctx, all)
}

func (l live) list(ctx context.Context, group compare.Ref) (map[string][]compare.Ref, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(group.GVK().GroupVersion().WithKind(group.Kind + "List"))
	if err := l.client.List(ctx, &list, client.InNamespace(group.Namespace)); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing %s: %w", group.GroupKind(), err)
	}
	tracked := map[string][]compare.Ref{}
	for _, item := range list.Items {
		ref := group
		ref.Namespace, ref.Name = item.Namespace, item.Name
		stub := ref.Stub()
		stub.SetLabels(item.Labels)
		stub.SetAnnotations(item.Annotations)
		stub.SetOwnerReferences(item.OwnerReferences)
		if owner := l.subject.Settings.Tracking.Owner(stub); owner != "" {
			tracked[owner] = append(tracked[owner], ref)
		}
	}
	return tracked, nil
}
