package decide

import (
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

// finalizerHooks keeps an Application while its operation holds hooks, which nobody would release otherwise.
const finalizerHooks = "flotilla.dev/hooks"

// hookFinalizers returns, in order, the finalizers that the delete hooks among items call for.
func hookFinalizers(items []compare.Item) (wanted []string) {
	has := func(hook v1alpha1.HookType) bool {
		return slices.ContainsFunc(items, func(item compare.Item) bool {
			return item.Hook && item.Desired != nil && slices.Contains(argocd.Hooks(item.Desired), hook)
		})
	}
	if has(v1alpha1.HookPreDelete) {
		wanted = append(wanted, v1alpha1.FinalizerPreDelete, v1alpha1.FinalizerPreDeleteCleanup)
	}
	if has(v1alpha1.HookPostDelete) {
		wanted = append(wanted, v1alpha1.FinalizerPostDelete, v1alpha1.FinalizerPostDeleteCleanup)
	}
	return wanted
}

// isHookFinalizer reports whether a finalizer is one that hookFinalizers may return.
func isHookFinalizer(name string) bool {
	name = strings.TrimSuffix(name, "/cleanup")
	return name == v1alpha1.FinalizerPreDelete || name == v1alpha1.FinalizerPostDelete
}

// isCascadeFinalizer reports whether a finalizer asks for the Application's objects to be deleted.
func isCascadeFinalizer(name string) bool {
	return name == v1alpha1.FinalizerResources || name == v1alpha1.FinalizerResourcesForeground || name == v1alpha1.FinalizerResourcesBackground
}

func isDeletionFinalizer(name string) bool { return isCascadeFinalizer(name) || isHookFinalizer(name) }

// Cascading reports whether app is being deleted along with its objects.
func Cascading(app *v1alpha1.Application) bool {
	return app.DeletionTimestamp != nil && slices.ContainsFunc(app.Finalizers, isCascadeFinalizer)
}

// HasDeleteHooks reports whether the deletion of app has hooks to run or to clear away.
func HasDeleteHooks(app *v1alpha1.Application) bool {
	return slices.ContainsFunc(app.Finalizers, isHookFinalizer)
}

func (d *decision) addFinalizer(name, reason string) {
	if !slices.Contains(d.edit().Finalizers, name) {
		d.edit().Finalizers = append(d.edit().Finalizers, name)
		d.After(Stored("add finalizer "+name), reason)
	}
}

func (d *decision) removeFinalizers(unwanted func(name string) bool, reason string) {
	d.edit().Finalizers = slices.DeleteFunc(d.edit().Finalizers, func(name string) bool {
		if unwanted(name) {
			d.After(Stored("remove finalizer "+name), reason)
		}
		return unwanted(name)
	})
}

func (d *decision) removeHooksFinalizer() {
	d.removeFinalizers(func(name string) bool { return name == finalizerHooks }, "no attempt is running that holds hooks")
}
