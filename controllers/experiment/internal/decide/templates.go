package decide

import (
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// templates runs the templates' ReplicaSets and Services, and reports on them.
type templates struct{ *replicaSets }

func (t templates) update(ending bool) {
	for _, template := range t.spec.Templates {
		if ending {
			t.count(t.templateStatus(template.Name), t.sets[template.Name])
		} else {
			t.run(template)
		}
	}
}

// templateStatus adds the entry if need be, so a pointer is good until the next call for another template.
func (d *decision) templateStatus(name string) *v1alpha1.TemplateStatus {
	i := slices.IndexFunc(d.Status.TemplateStatuses, func(s v1alpha1.TemplateStatus) bool { return s.Name == name })
	if i < 0 {
		i = len(d.Status.TemplateStatuses)
		d.Status.TemplateStatuses = append(d.Status.TemplateStatuses, v1alpha1.TemplateStatus{Name: name, LastTransitionTime: d.stamp()})
	}
	return &d.Status.TemplateStatuses[i]
}

func (t templates) run(template v1alpha1.TemplateSpec) {
	status := t.templateStatus(template.Name)
	if status.Status.Completed() {
		// Argo Rollouts ends the templates with the duration, even if a required analysis goes on.
		t.count(status, t.sets[template.Name])
		return
	}
	if fault := t.Faults[Part{Template: template.Name}]; fault != "" {
		t.setTemplate(status, v1alpha1.TemplateStatusError, fault)
		return
	}
	want := ptr.Deref(template.Replicas, 1)
	rs := t.ensureReplicaSet(template, status, want)
	t.count(status, rs)
	err := services(t).ensure(template, status, rs)
	if _, awaited := errors.AsType[awaitedService](err); awaited {
		t.setTemplate(status, v1alpha1.TemplateStatusProgressing, err.Error())
		return
	} else if err != nil {
		t.setTemplate(status, v1alpha1.TemplateStatusError, err.Error())
		return
	}
	if status.LastTransitionTime == nil {
		status.LastTransitionTime = t.stamp()
	}
	switch deadline := analysisrun.ProgressDeadline(t.spec); {
	case status.AvailableReplicas >= want:
		t.setTemplate(status, v1alpha1.TemplateStatusRunning, "")
	case t.Reached(status.LastTransitionTime.Add(deadline+time.Second), t.now), // the stored time is rounded down
		t.pendingFor(deadline * time.Duration(want+1)):
		t.setTemplate(status, v1alpha1.TemplateStatusFailed,
			fmt.Sprintf("Template '%s' exceeded its progressDeadlineSeconds (%.0f)", template.Name, deadline.Seconds()))
	default:
		t.setTemplate(status, v1alpha1.TemplateStatusProgressing, "")
	}
}

// pendingFor ends a wait in which pods come and go, which would otherwise pass for progress for ever.
func (t templates) pendingFor(limit time.Duration) bool {
	c := t.progressing()
	return t.Status.Phase == v1alpha1.AnalysisPhasePending && c.Reason != "" && limit > 0 && t.Reached(c.LastUpdateTime.Add(limit), t.now)
}

// count copies a ReplicaSet's counts. Any change is progress.
func (t templates) count(status *v1alpha1.TemplateStatus, rs *appsv1.ReplicaSet) {
	var has appsv1.ReplicaSetStatus
	if rs != nil {
		has = rs.Status
	}
	if status.Replicas != has.Replicas || status.ReadyReplicas != has.ReadyReplicas || status.AvailableReplicas != has.AvailableReplicas {
		status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas = has.Replicas, has.Replicas, has.ReadyReplicas, has.AvailableReplicas
		status.LastTransitionTime = t.stamp()
	}
}

func (t templates) setTemplate(status *v1alpha1.TemplateStatus, code v1alpha1.TemplateStatusCode, message string) {
	if status.Status != code {
		text := transition("Template '"+status.Name+"'", status.Status, code, message)
		t.events = append(t.events, analysisrun.Event("Template", v1alpha1.AnalysisPhase(code), text))
	}
	status.Status, status.Message = code, message
}

// finish ends the templates of a finished Experiment, and follows their pods to the last.
func (t templates) finish() {
	for i := range t.Status.TemplateStatuses {
		status := &t.Status.TemplateStatuses[i]
		if t.count(status, t.sets[status.Name]); !status.Status.Completed() {
			t.setTemplate(status, v1alpha1.TemplateStatusSuccessful, "")
		}
	}
}

func (r *replicaSets) active(template string) bool {
	return !r.Status.Phase.Completed() && r.template(template) != nil && !r.templateStatus(template).Status.Completed()
}

func (d *decision) template(name string) *v1alpha1.TemplateSpec {
	if i := slices.IndexFunc(d.spec.Templates, func(t v1alpha1.TemplateSpec) bool { return t.Name == name }); i >= 0 {
		return &d.spec.Templates[i]
	}
	return nil
}

// retire removes what no longer takes part.
func (t templates) retire() {
	for _, template := range t.spec.Templates {
		if rs := t.sets[template.Name]; rs != nil && !t.active(template.Name) {
			t.scaleDown(rs)
		}
	}
	for _, rs := range t.surplus {
		t.scaleDown(rs)
	}
	services(t).deleteUnused()
}
