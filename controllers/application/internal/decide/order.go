package decide

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// kindRank follows Helm's install order, which charts rely on. Other kinds come last.
func kindRank(kind string) int {
	order := [...]string{
		"PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodDisruptionBudget",
		"ServiceAccount", "Secret", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim",
		"CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service",
		"DaemonSet", "Pod", "ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler",
		"StatefulSet", "Job", "CronJob", "IngressClass", "Ingress", "APIService",
	}
	if i := slices.Index(order[:], kind); i >= 0 {
		return i
	}
	return len(order)
}

func sortTasks(tasks []*Task) {
	slices.SortStableFunc(tasks, func(a, b *Task) int {
		if order := a.compare(b.Stage); order != 0 {
			return order
		}
		if a.Kind != b.Kind {
			return cmp.Or(cmp.Compare(kindRank(a.Kind), kindRank(b.Kind)), cmp.Compare(a.Kind, b.Kind))
		}
		return cmp.Compare(a.Name, b.Name)
	})
}

// order puts tasks into the sequence in which they run.
func order(tasks []*Task) {
	reversePrunes(tasks)
	sortTasks(tasks)
	if hoist(tasks) {
		sortTasks(tasks)
	}
}

// reversePrunes has what was created last go first, and moves PruneLast objects behind the whole Sync phase.
func reversePrunes(tasks []*Task) {
	var waves []int
	last := 0
	for _, task := range tasks {
		if task.isPrune() {
			waves = append(waves, task.Wave)
		}
		if task.Phase == v1alpha1.SyncPhaseSync {
			last = max(last, task.Wave)
		}
	}
	slices.Sort(waves)
	waves = slices.Compact(waves)
	for _, task := range filter(tasks, (*Task).isPrune) {
		i, _ := slices.BinarySearch(waves, task.Wave)
		if task.Wave = waves[len(waves)-1-i]; task.Options.On("PruneLast") {
			task.Wave = last + 1
		}
	}
}

// hoist moves each Namespace and CustomResourceDefinition up to the first stage that needs it.
func hoist(sorted []*Task) (moved bool) {
	byNamespace, byKind := map[string]Stage{}, map[schema.GroupKind]Stage{}
	for _, task := range slices.Backward(sorted) {
		if !task.isPrune() {
			byNamespace[task.Namespace], byKind[task.GroupKind()] = task.Stage, task.Stage
		}
	}
	for _, task := range sorted {
		if task.isPrune() || task.isHook() {
			continue
		}
		var needed Stage
		if kind, ok := apply.Defines(task.Desired); ok {
			needed = byKind[kind]
		} else if task.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
			needed = byNamespace[task.Name]
		}
		if needed.Phase != "" && needed.compare(task.Stage) < 0 {
			task.Stage, moved = needed, true
		}
	}
	return moved
}
