package argocd

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

const helmHook = "helm.sh/hook"

// IsHook reports whether obj is kept out of comparisons: it is a hook of some sort, or is never applied.
func IsHook(obj *unstructured.Unstructured) bool {
	helm := apply.Annotation(obj, helmHook)
	return apply.Annotation(obj, v1alpha1.AnnotationHook) != "" || (helm != "" && helm != "crd-install")
}

// Hooks returns when obj runs. That is never for Skip, and for Helm's test and rollback hooks.
func Hooks(obj *unstructured.Unstructured) []v1alpha1.HookType {
	var types []v1alpha1.HookType
	for _, name := range Split(apply.Annotation(obj, v1alpha1.AnnotationHook)) {
		types = append(types, v1alpha1.HookType(name))
	}
	if slices.Contains(types, v1alpha1.HookSkip) {
		return nil
	}
	if len(types) == 0 {
		types = helmHooks(obj)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func helmHooks(obj *unstructured.Unstructured) (types []v1alpha1.HookType) {
	for _, name := range Split(apply.Annotation(obj, helmHook)) {
		switch name {
		case "pre-install", "pre-upgrade":
			types = append(types, v1alpha1.HookPreSync)
		case "post-install", "post-upgrade":
			types = append(types, v1alpha1.HookPostSync)
		case "pre-delete":
			types = append(types, v1alpha1.HookPreDelete)
		case "post-delete":
			types = append(types, v1alpha1.HookPostDelete)
		}
	}
	return types
}

// RunsOnce reports whether an object of a kind must be created anew in order to run again.
func RunsOnce(kind string) bool { return kind == "Job" || kind == "Pod" || kind == "Workflow" }

// DeletePolicy says when a hook's object is deleted.
type DeletePolicy struct{ BeforeCreation, OnSuccess, OnFailure bool }

// DeletePolicyOf reads Argo CD's annotation and Helm's.
func DeletePolicyOf(obj *unstructured.Unstructured) DeletePolicy {
	names := Split(apply.Annotation(obj, v1alpha1.AnnotationHookDeletePolicy) + "," + apply.Annotation(obj, "helm.sh/hook-delete-policy"))
	has := func(argo, helm string) bool { return slices.Contains(names, argo) || slices.Contains(names, helm) }
	p := DeletePolicy{OnSuccess: has("HookSucceeded", "hook-succeeded"), OnFailure: has("HookFailed", "hook-failed")}
	p.BeforeCreation = has("BeforeHookCreation", "before-hook-creation") || (!p.OnSuccess && !p.OnFailure)
	return p
}
