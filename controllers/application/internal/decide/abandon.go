package decide

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Abandon ends an attempt early, without its manifests. It returns the results with the running hooks settled,
// and the writes, to be made in order, that stop and release the hooks among the Application's live objects.
func Abandon(results []v1alpha1.ResourceResult, live []compare.Item, assess Assess) ([]v1alpha1.ResourceResult, []Action) {
	var todo []Action
	ended := map[apply.Key]v1alpha1.ResourceResult{}
	for _, item := range live {
		if !Held(item.Live) {
			continue
		}
		task := LeftHook(item)
		if phase, message := outcome(item.Live, assess); phase.Completed() {
			ended[item.Key] = v1alpha1.ResourceResult{HookPhase: phase, Message: message}
		} else if task.Deletion().Allowed() {
			todo = append(todo, Action{Delete, task})
		}
		todo = append(todo, Action{Release, task})
	}
	results = slices.Clone(results)
	for i := range results {
		if result := &results[i]; result.HookType != "" && result.HookPhase == v1alpha1.OperationRunning {
			result.HookPhase, result.Message = v1alpha1.OperationFailed, "Terminated"
			if end, ok := ended[compare.ResultRef(*result).Key]; ok {
				result.HookPhase, result.Message = end.HookPhase, end.Message
			}
		}
	}
	return results, todo
}

// Late reports whether a held hook belongs to app's finished operation. That operation released every hook that
// it knew of, so this one was sent by a replica that had lost the Application, and must not run.
func Late(app *v1alpha1.Application, hook *unstructured.Unstructured) bool {
	state := app.Status.OperationState
	return state != nil && state.Phase.Completed() && strings.HasPrefix(apply.Annotation(hook, children.AttemptAnnotation), Attempt(app)+"/")
}
