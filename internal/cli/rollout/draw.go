package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// draw is the text of `get NAME`: a summary, then the tree.
func (h hierarchy) draw(now time.Time) string {
	ro := h.rollout
	var summary kube.Table
	add := func(name, value string) {
		if value != "" {
			summary.Add(name+":", value)
		}
	}
	add("Name", ro.Name)
	add("Namespace", ro.Namespace)
	add("Status", h.phase.String())
	add("Strategy", strategyOf(ro))
	add("Step", stepText(ro))
	add("Weight", weightText(ro))
	add("Replicas", fmt.Sprintf("%d desired, %d current, %d updated, %d ready, %d available",
		desired(ro), ro.Status.Replicas, ro.Status.UpdatedReplicas, ro.Status.ReadyReplicas, ro.Status.AvailableReplicas))
	rows := kube.Table{{"NAME", "KIND", "STATUS", "AGE", "INFO"}}
	return summary.Text(2) + "\n" + h.tree(now).rows(rows, "", "").Text(2)
}

func strategyOf(ro *v1alpha1.Rollout) string {
	if ro.Spec.Strategy.BlueGreen != nil {
		return "BlueGreen"
	}
	return "Canary"
}

func desired(ro *v1alpha1.Rollout) int32 { return ptr.Deref(ro.Spec.Replicas, 1) }

func stepText(ro *v1alpha1.Rollout) string {
	if index, steps := stepOf(ro); steps > 0 {
		return fmt.Sprintf("%d/%d", index, steps)
	}
	return ""
}

// weightText is the canary's share during an update: the router's where there is one, else the last setWeight.
func weightText(ro *v1alpha1.Rollout) string {
	index, steps := stepOf(ro)
	switch {
	case steps == 0 || !updating(ro):
		return ""
	case ro.Status.Canary.Weights != nil:
		return fmt.Sprint(ro.Status.Canary.Weights.Canary.Weight)
	case ro.Status.Abort:
		return "0"
	case index >= steps:
		return "100"
	}
	var weight int32
	for _, step := range ro.Spec.Strategy.Canary.Steps[:max(index+1, 0)] {
		weight = ptr.Deref(step.SetWeight, weight)
	}
	return fmt.Sprint(weight)
}

func age(obj metav1.Object, now time.Time) string {
	return duration.HumanDuration(max(now.Sub(obj.GetCreationTimestamp().Time), 0))
}

func orDash(text string) string { return cmp.Or(text, "-") }

// node is one line of the tree, with the lines below it.
type node struct {
	name, kind, status, age string
	info                    []string
	children                []node
}

// rows appends the node after the branch that leads to it, and its children after indent.
func (n node) rows(rows kube.Table, branch, indent string) kube.Table {
	rows.Add(branch+n.name, n.kind, n.status, n.age, strings.Join(n.info, ", "))
	for i, child := range n.children {
		if i == len(n.children)-1 {
			rows = child.rows(rows, indent+"└─ ", indent+"   ")
		} else {
			rows = child.rows(rows, indent+"├─ ", indent+"│  ")
		}
	}
	return rows
}

func (h hierarchy) tree(now time.Time) node {
	root := node{name: h.rollout.Name, kind: "Rollout", status: string(h.phase.name), age: age(h.rollout, now)}
	for _, rs := range h.replicaSets {
		revision := node{name: fmt.Sprintf("revision %d", revisionOf(rs)), children: []node{h.replicaSetNode(rs, now)}}
		for _, container := range rs.Spec.Template.Spec.Containers {
			revision.info = append(revision.info, container.Image)
		}
		for _, experiment := range h.experiments {
			if hashOf(experiment) == hashOf(rs) {
				revision.children = append(revision.children, experimentNode(experiment, now))
			}
		}
		for _, run := range h.runs {
			if hashOf(run) == hashOf(rs) {
				revision.children = append(revision.children, runNode(run, now))
			}
		}
		root.children = append(root.children, revision)
	}
	return root
}

func (h hierarchy) replicaSetNode(rs *appsv1.ReplicaSet, now time.Time) node {
	n := node{name: rs.Name, kind: "ReplicaSet", status: "Progressing", age: age(rs, now), info: roles(h.rollout, hashOf(rs))}
	switch wanted := ptr.Deref(rs.Spec.Replicas, 1); {
	case wanted == 0 && rs.Status.Replicas == 0:
		n.status = "ScaledDown"
	case rs.Status.AvailableReplicas == wanted && rs.Status.Replicas == wanted:
		n.status = "Healthy"
	}
	for _, pod := range childrenOf(rs, h.pods) {
		n.children = append(n.children, podNode(pod, now))
	}
	return n
}

func roles(ro *v1alpha1.Rollout, hash string) []string {
	var roles []string
	add := func(role string, has bool) {
		if has {
			roles = append(roles, role)
		}
	}
	blueGreen := ro.Status.BlueGreen
	add("stable", hash == ro.Status.StableRS)
	add("canary", ro.Spec.Strategy.Canary != nil && updating(ro) && hash == ro.Status.CurrentPodHash)
	add("active", hash == blueGreen.ActiveSelector)
	add("preview", hash == blueGreen.PreviewSelector && hash != blueGreen.ActiveSelector)
	return roles
}

func podNode(pod *corev1.Pod, now time.Time) node {
	n := node{name: pod.Name, kind: "Pod", status: cmp.Or(pod.Status.Reason, string(pod.Status.Phase)), age: age(pod, now)}
	var ready, restarts int32
	for _, container := range pod.Status.ContainerStatuses {
		if container.Ready {
			ready++
		}
	}
	// Init containers come last, so that their trouble is shown and not the PodInitializing that it causes.
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		restarts += container.RestartCount
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			n.status = waiting.Reason
		}
	}
	if pod.DeletionTimestamp != nil {
		n.status = "Terminating"
	}
	n.info = append([]string{fmt.Sprintf("%d/%d ready", ready, len(pod.Spec.Containers))}, counted(restarts, "restarts")...)
	return n
}

func runNode(run *v1alpha1.AnalysisRun, now time.Time) node {
	n := node{name: run.Name, kind: "AnalysisRun", status: pendingOr(run.Status.Phase), age: age(run, now)}
	for _, result := range run.Status.MetricResults {
		metric := node{name: result.Name, kind: "Metric", status: pendingOr(result.Phase), info: slices.Concat(
			counted(result.Successful, "successful"), counted(result.Failed, "failed"),
			counted(result.Inconclusive, "inconclusive"), counted(result.Error, "errors"))}
		if last := len(result.Measurements) - 1; last >= 0 {
			m := result.Measurements[last]
			if text := cmp.Or(m.Value, m.Message, m.Metadata["job-name"]); text != "" {
				metric.info = append(metric.info, fmt.Sprintf("last: %.80s", text))
			}
		}
		n.children = append(n.children, metric)
	}
	return n
}

func experimentNode(experiment *v1alpha1.Experiment, now time.Time) node {
	n := node{name: experiment.Name, kind: "Experiment", status: pendingOr(experiment.Status.Phase), age: age(experiment, now)}
	for _, template := range experiment.Status.TemplateStatuses {
		n.children = append(n.children, node{
			name: experiment.Name + "-" + template.Name, kind: "ReplicaSet", status: string(template.Status),
			info: []string{fmt.Sprintf("%d/%d available", template.AvailableReplicas, template.Replicas)},
		})
	}
	for _, run := range experiment.Status.AnalysisRuns {
		n.children = append(n.children, node{name: cmp.Or(run.AnalysisRun, run.Name), kind: "AnalysisRun", status: pendingOr(run.Phase)})
	}
	return n
}

func pendingOr(phase v1alpha1.AnalysisPhase) string {
	return string(cmp.Or(phase, v1alpha1.AnalysisPhasePending))
}

// counted says nothing of what never happened.
func counted(n int32, what string) []string {
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d %s", n, what)}
}
