package ui

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	pods         = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	services     = schema.GroupVersionKind{Version: "v1", Kind: "Service"}
	controllers  = schema.GroupVersionKind{Version: "v1", Kind: "ReplicationController"}
	deployments  = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	replicaSets  = deployments.GroupVersion().WithKind("ReplicaSet")
	statefulSets = deployments.GroupVersion().WithKind("StatefulSet")
	daemonSets   = deployments.GroupVersion().WithKind("DaemonSet")
	revisions    = deployments.GroupVersion().WithKind("ControllerRevision")
	jobs         = schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
	analyses     = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "AnalysisRun"}
	experiments  = analyses.GroupVersion().WithKind("Experiment")
	applications = analyses.GroupVersion().WithKind("Application")
)

// dependentKinds lists the kinds that a kind owns. Those that are selected carry the labels of its spec.selector.
type dependentKinds struct{ selected, others []schema.GroupVersionKind }

func dependentKindsOf(obj *unstructured.Unstructured) dependentKinds {
	type kinds = []schema.GroupVersionKind
	switch kind := obj.GroupVersionKind().GroupKind(); kind.String() {
	case "Deployment.apps":
		return dependentKinds{selected: kinds{replicaSets}}
	case "ReplicaSet.apps", "Job.batch", "ReplicationController":
		return dependentKinds{selected: kinds{pods}}
	case "StatefulSet.apps", "DaemonSet.apps":
		return dependentKinds{selected: kinds{pods, revisions}}
	case "CronJob.batch", "AnalysisRun.argoproj.io":
		return dependentKinds{others: kinds{jobs}}
	case "Rollout.argoproj.io":
		return dependentKinds{selected: kinds{replicaSets}, others: kinds{analyses, experiments}}
	case "Experiment.argoproj.io":
		return dependentKinds{others: kinds{replicaSets, analyses, services}}
	case "DeploymentConfig.apps.openshift.io":
		return dependentKinds{others: kinds{controllers}}
	case "ApplicationSet.argoproj.io":
		return dependentKinds{others: kinds{applications}}
	case "Application.argoproj.io":
	default:
		// A custom resource with a status has an operator, which may run workloads for it.
		if strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io") && obj.Object["status"] != nil {
			return dependentKinds{others: kinds{deployments, statefulSets, daemonSets, jobs, pods, services}}
		}
	}
	return dependentKinds{}
}

// A search is one list. A Deployment's ReplicaSets use its selector, so that one list finds the Pods of all.
type search struct {
	kind                schema.GroupVersionKind
	namespace, selector string
}

func searchesFor(obj *unstructured.Unstructured, selector string) (all []search) {
	if obj.GetNamespace() == "" {
		return nil
	}
	owned := dependentKindsOf(obj)
	for _, kind := range owned.selected {
		if selector == "" {
			selector = selectorOf(obj)
		}
		all = append(all, search{kind, obj.GetNamespace(), selector})
	}
	for _, kind := range owned.others {
		all = append(all, search{kind, obj.GetNamespace(), ""})
	}
	return all
}

// selectorOf returns "", which selects everything, if spec.selector cannot be read.
func selectorOf(obj *unstructured.Unstructured) string {
	var selector metav1.LabelSelector
	if obj.GroupVersionKind() == controllers {
		selector.MatchLabels, _, _ = unstructured.NestedStringMap(obj.Object, "spec", "selector")
	} else if fields, found, _ := unstructured.NestedMap(obj.Object, "spec", "selector"); found {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// dependents finds objects by their owner, and makes each search once.
type dependents struct {
	cluster client.Reader
	found   map[search]findings
}

type findings struct {
	byOwner map[types.UID][]client.Object
	err     error
}

func newDependents(cluster client.Reader) dependents {
	return dependents{cluster, map[search]findings{}}
}

func (f dependents) children(ctx context.Context, s search, owner types.UID) (children []*unstructured.Unstructured, _ error) {
	found, done := f.found[s]
	if !done {
		found = f.list(ctx, s)
		f.found[s] = found
	}
	for _, child := range found.byOwner[owner] {
		whole, isWhole := child.(*unstructured.Unstructured)
		if !isWhole {
			whole = &unstructured.Unstructured{}
			whole.SetGroupVersionKind(s.kind)
			if err := f.cluster.Get(ctx, client.ObjectKeyFromObject(child), whole); client.IgnoreNotFound(err) != nil {
				return children, err
			}
		}
		if whole.GetUID() == child.GetUID() {
			children = append(children, whole)
		}
	}
	return children, found.err
}

// list reads only metadata where it must go through a whole namespace.
func (f dependents) list(ctx context.Context, s search) findings {
	var list client.ObjectList = &unstructured.UnstructuredList{}
	if s.selector == "" {
		list = &metav1.PartialObjectMetadataList{}
	}
	list.GetObjectKind().SetGroupVersionKind(s.kind.GroupVersion().WithKind(s.kind.Kind + "List"))
	found := findings{byOwner: map[types.UID][]client.Object{}}
	err := f.cluster.List(ctx, list, &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{LabelSelector: s.selector}})
	if meta.IsNoMatchError(err) {
		return found
	}
	if found.err = err; err == nil {
		found.err = meta.EachListItem(list, func(item runtime.Object) error {
			obj, _ := item.(client.Object)
			for _, owner := range obj.GetOwnerReferences() {
				found.byOwner[owner.UID] = append(found.byOwner[owner.UID], obj)
			}
			return nil
		})
	}
	return found
}
