// Package decide works out an AnalysisRun's next status, and what to measure, from what has been observed and the time.
package decide

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/events"
)

const (
	errorRetry = 10 * time.Second
	// minInterval is the precision of the times in a status.
	minInterval = time.Second
)

// An Attempt is one measurement of one metric. Numbers start at 1 and include the attempts that ended in an error.
type Attempt struct {
	Metric string
	Number int32
}

// A Task is an attempt that is due.
type Task struct {
	Attempt Attempt
	Metric  analysisrun.Metric
	// Job is the name of the Job to start, for a metric that takes one.
	Job string
}

// Observed is all that a decision reads.
type Observed struct {
	Run  *v1alpha1.AnalysisRun
	Jobs []*batchv1.Job
	// Pods holds those of the Jobs for which WaitsForPods is true.
	Pods []corev1.Pod
	// Finished holds the attempts that have ended on this replica: queries, and Jobs that could not be started.
	Finished map[Attempt]v1alpha1.Measurement
}

// Plan is a decision. Its Jobs are changed only after its status has been stored.
type Plan struct {
	Status v1alpha1.AnalysisRunStatus
	Events []events.Event
	// Tasks are all the attempts that should be under way and are not in the status yet.
	Tasks []Task
	// DeleteJobs are cut short, cannot start or are no longer in the status. ExpireJobs get the TTL that was held back from them.
	DeleteJobs, ExpireJobs []*batchv1.Job
	// Delete is for a run whose own TTL is over.
	Delete bool
	Again  time.Duration
}

type pass struct {
	Observed
	Plan
	now     time.Time
	metrics []analysisrun.Metric
}

// Decide changes nothing that it is given.
func Decide(o Observed, now time.Time) Plan {
	p := &pass{Observed: o, now: now, Plan: Plan{Status: *o.Run.Status.DeepCopy()}}
	if !p.Status.Phase.Completed() {
		p.advance()
	}
	p.sweepJobs()
	if at, ok := expiry(o.Run.Spec.TTLStrategy, &o.Run.Status); ok {
		p.Delete = alarm.Reached(&p.Again, at, now)
	}
	return p.Plan
}

func (p *pass) advance() {
	var err error
	if p.metrics, err = analysisrun.Metrics(&p.Run.Spec); err != nil {
		p.conclude(v1alpha1.AnalysisPhaseError, v1alpha1.ReasonInvalidSpec+": "+err.Error())
		return
	}
	if p.Status.StartedAt == nil {
		p.Status.StartedAt = p.stamp()
	}
	p.Status.Phase = v1alpha1.AnalysisPhaseRunning
	stopping := p.Run.Spec.Terminate
	for _, m := range p.metrics {
		if !p.completed(m) {
			p.collect(m)
			p.assess(m)
		}
		if result := p.result(m); result != nil && !m.DryRun && analysisrun.Bad(result.Phase) {
			stopping = true
		}
	}
	open := false
	for _, m := range p.metrics {
		switch {
		case p.completed(m):
		case stopping:
			p.stop(m)
		default:
			open = true
			p.schedule(m)
		}
		p.trim(m)
	}
	p.summarize()
	if !open {
		p.conclude(p.verdict())
	}
}

func (p *pass) conclude(phase v1alpha1.AnalysisPhase, message string) {
	p.Status.Phase, p.Status.Message, p.Status.CompletedAt = phase, message, p.stamp()
	p.Events = append(p.Events, analysisrun.Event("AnalysisRun", phase, "Analysis Completed. Result: "+string(phase)))
}

// schedule reads the time of the next attempt from the status alone, so a handover does not move it.
func (p *pass) schedule(m analysisrun.Metric) {
	due := p.Status.StartedAt.Add(m.InitialDelay)
	switch last := p.last(m); {
	case last == nil:
	case last.FinishedAt == nil:
		return
	case last.Phase == v1alpha1.AnalysisPhaseError:
		due = last.FinishedAt.Add(errorRetry)
	default:
		due = last.FinishedAt.Add(max(m.Interval, minInterval))
	}
	if alarm.Reached(&p.Again, due, p.now) {
		p.Tasks = append(p.Tasks, Task{Attempt: p.next(m), Metric: m, Job: p.nextJob(m)})
	}
}

func (p *pass) stamp() *metav1.Time { return new(metav1.NewTime(p.now).Rfc3339Copy()) }

func expiry(ttl *v1alpha1.TTLStrategy, status *v1alpha1.AnalysisRunStatus) (time.Time, bool) {
	if ttl == nil || !status.Phase.Completed() || status.CompletedAt == nil {
		return time.Time{}, false
	}
	seconds := ttl.SecondsAfterCompletion
	if status.Phase == v1alpha1.AnalysisPhaseSuccessful && ttl.SecondsAfterSuccess != nil {
		seconds = ttl.SecondsAfterSuccess
	} else if status.Phase == v1alpha1.AnalysisPhaseFailed && ttl.SecondsAfterFailure != nil {
		seconds = ttl.SecondsAfterFailure
	}
	if seconds == nil {
		return time.Time{}, false
	}
	// The stored time is rounded down, so the TTL is sure to be over only a second later.
	return status.CompletedAt.Add(time.Duration(*seconds)*time.Second + time.Second), true
}
