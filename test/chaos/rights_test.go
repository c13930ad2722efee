package chaos

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// replicaGroup stands for the chart's service account, since the audit log must tell the replicas' users apart.
const replicaGroup = "replicas"

// replicaGroups gives a replica the API priority of a service account, too.
var replicaGroups = []string{replicaGroup, "system:serviceaccounts"}

// renderRights returns the roles and the API priorities that the chart gives a fleet with every controller.
func (w *world) renderRights(watched []string) []*unstructured.Unstructured {
	args := []string{
		"template", fleetName, "../../charts/flotilla", "--namespace", fleetName,
		"--set", "leasePriority=true,applications.enabled=true,compositions.enabled=true,deploymentConfigs.enabled=true,applications.namespace=" + argoNamespace,
	}
	if len(watched) > 0 {
		args = append(args, "--set", "watchNamespaces={"+strings.Join(watched, ",")+"}")
	}
	objects, err := testbed.Decode(w.bed.Helm(w, args...).OK(w))
	testbed.Must(w, err)
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		group := object.GroupVersionKind().Group
		return group != "rbac.authorization.k8s.io" && group != "flowcontrol.apiserver.k8s.io"
	})
	for _, object := range objects {
		subjects, _ := object.Object["subjects"].([]any)
		for i, subject := range subjects {
			if subject.(map[string]any)["name"] == fleetName {
				subjects[i] = map[string]any{"kind": "Group", "name": replicaGroup}
			}
		}
		if object.GetKind() == "FlowSchema" {
			for _, rule := range object.Object["spec"].(map[string]any)["rules"].([]any) {
				rule.(map[string]any)["subjects"] = []any{map[string]any{"kind": "Group", "group": map[string]any{"name": replicaGroup}}}
			}
		}
	}
	return objects
}

// grantRights creates those that are missing.
func (w *world) grantRights() {
	for _, object := range w.rights {
		testbed.Must(w, client.IgnoreAlreadyExists(w.bed.Client.Create(w.Context(), object.DeepCopy())))
	}
}
