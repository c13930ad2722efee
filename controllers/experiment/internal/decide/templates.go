package decide

import (
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// templateStatus adds the entry if need be, so a pointer is good until the next call for another template.
func (p *pass) templateStatus(name string) *v1alpha1.TemplateStatus {
	i := slices.IndexFunc(p.Status.TemplateStatuses, func(s v1alpha1.TemplateStatus) bool { return s.Name == name })
	if i < 0 {
		i = len(p.Status.TemplateStatuses)
		p.Status.TemplateStatuses = append(p.Status.TemplateStatuses, v1alpha1.TemplateStatus{Name: name, LastTransitionTime: p.stamp()})
	}
	return &p.Status.TemplateStatuses[i]
}

func (p *pass) runTemplate(template v1alpha1.TemplateSpec) {
	status := p.templateStatus(template.Name)
	if status.Status.Completed() {
		// Argo Rollouts ends the templates with the duration, even if a required analysis goes on.
		p.count(status, p.sets[template.Name])
		return
	}
	if fault := p.Faults[Part{Template: template.Name}]; fault != "" {
		p.setTemplate(status, v1alpha1.TemplateStatusError, fault)
		return
	}
	want := ptr.Deref(template.Replicas, 1)
	rs := p.ensureSet(template, status, want)
	p.count(status, rs)
	err := p.ensureService(template, status, rs)
	if _, awaited := errors.AsType[awaitedService](err); awaited {
		p.setTemplate(status, v1alpha1.TemplateStatusProgressing, err.Error())
		return
	} else if err != nil {
		p.setTemplate(status, v1alpha1.TemplateStatusError, err.Error())
		return
	}
	if status.LastTransitionTime == nil {
		status.LastTransitionTime = p.stamp()
	}
	switch deadline := analysisrun.ProgressDeadline(p.spec); {
	case status.AvailableReplicas >= want:
		p.setTemplate(status, v1alpha1.TemplateStatusRunning, "")
	case alarm.Reached(&p.Again, status.LastTransitionTime.Add(deadline+time.Second), p.now), // the stored time is rounded down
		p.pendingFor(deadline * time.Duration(want+1)):
		p.setTemplate(status, v1alpha1.TemplateStatusFailed,
			fmt.Sprintf("Template '%s' exceeded its progressDeadlineSeconds (%.0f)", template.Name, deadline.Seconds()))
	default:
		p.setTemplate(status, v1alpha1.TemplateStatusProgressing, "")
	}
}

// pendingFor ends a wait in which pods come and go, which would otherwise pass for progress for ever.
func (p *pass) pendingFor(limit time.Duration) bool {
	c := p.progressing()
	return p.Status.Phase == v1alpha1.AnalysisPhasePending && c.Reason != "" && limit > 0 && alarm.Reached(&p.Again, c.LastUpdateTime.Add(limit), p.now)
}

// count copies a ReplicaSet's counts. Any change is progress.
func (p *pass) count(status *v1alpha1.TemplateStatus, rs *appsv1.ReplicaSet) {
	var has appsv1.ReplicaSetStatus
	if rs != nil {
		has = rs.Status
	}
	if status.Replicas != has.Replicas || status.ReadyReplicas != has.ReadyReplicas || status.AvailableReplicas != has.AvailableReplicas {
		status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas = has.Replicas, has.Replicas, has.ReadyReplicas, has.AvailableReplicas
		status.LastTransitionTime = p.stamp()
	}
}

func (p *pass) setTemplate(status *v1alpha1.TemplateStatus, code v1alpha1.TemplateStatusCode, message string) {
	if status.Status != code {
		text := transition("Template '"+status.Name+"'", status.Status, code, message)
		p.Events = append(p.Events, analysisrun.Event("Template", v1alpha1.AnalysisPhase(code), text))
	}
	status.Status, status.Message = code, message
}

// windDown ends the templates of a finished Experiment, and follows their pods to the last.
func (p *pass) windDown() {
	for i := range p.Status.TemplateStatuses {
		status := &p.Status.TemplateStatuses[i]
		if p.count(status, p.sets[status.Name]); !status.Status.Completed() {
			p.setTemplate(status, v1alpha1.TemplateStatusSuccessful, "")
		}
	}
}

func (p *pass) active(template string) bool {
	return !p.Status.Phase.Completed() && p.template(template) != nil && !p.templateStatus(template).Status.Completed()
}

func (p *pass) template(name string) *v1alpha1.TemplateSpec {
	if i := slices.IndexFunc(p.spec.Templates, func(t v1alpha1.TemplateSpec) bool { return t.Name == name }); i >= 0 {
		return &p.spec.Templates[i]
	}
	return nil
}

// retireChildren removes or stops what no longer takes part.
func (p *pass) retireChildren() {
	for _, template := range p.spec.Templates {
		if rs := p.sets[template.Name]; rs != nil && !p.active(template.Name) {
			p.retireSet(rs)
		}
	}
	for _, rs := range p.spare {
		p.retireSet(rs)
	}
	p.retireServices()
	p.retireRuns()
}
