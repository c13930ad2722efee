package rolloutmodel

// The model plays the kubelets, and the controllers of AnalysisRuns and Experiments.

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	// interval is that of the background analysis.
	interval = 2 * time.Second
	// keptMeasurements is small, so that a pause outlasts a run's history.
	keptMeasurements = 3
)

// play does what takes no time, and reports whether there was anything.
func (m *model) play() (changed bool) {
	s := m.State()
	for _, pod := range s.Pods {
		if !pod.Ready && !m.stuck[pod.Image] && !m.crashed[pod.Name] {
			m.SetReady(pod.Name, true)
			changed = true
		}
	}
	if m.frozen {
		return changed
	}
	for _, run := range s.Runs {
		if phase := run.Status.Phase; phase == "" || run.Spec.Terminate && !phase.Completed() {
			next := new(*run)
			next.Status.Phase, next.Status.StartedAt = v1alpha1.AnalysisPhaseRunning, stamp(s.Now)
			if run.Spec.Terminate {
				next.Status.Phase = v1alpha1.AnalysisPhaseSuccessful // which is no evidence
			} else if background(run) {
				m.watched(s.Now)
			}
			m.Update(next)
			changed = true
		}
	}
	for _, experiment := range s.Experiments {
		if phase := experiment.Status.Phase; phase == "" || experiment.Spec.Terminate && !phase.Completed() {
			next := new(*experiment)
			next.Status.Phase = v1alpha1.AnalysisPhaseRunning
			next.Status.TemplateStatuses = []v1alpha1.TemplateStatus{{Name: experimentService, ServiceName: experimentService, PodTemplateHash: experimentService, AvailableReplicas: 1}}
			if experiment.Spec.Terminate {
				next.Status.Phase = v1alpha1.AnalysisPhaseSuccessful
			}
			m.Update(next)
			changed = true
		}
	}
	return changed
}

func stamp(now time.Time) *metav1.Time { return new(metav1.NewTime(now.Truncate(time.Second))) }

func background(run *v1alpha1.AnalysisRun) bool {
	return run.Labels[v1alpha1.LabelRolloutType] == v1alpha1.RolloutTypeBackground
}

func running(run *v1alpha1.AnalysisRun) bool {
	return run.Status.Phase == v1alpha1.AnalysisPhaseRunning && !run.Spec.Terminate
}

// wait lets time pass, in which a background analysis measures if it can.
func (m *model) wait(intervals int) {
	for intervals > 0 && m.err == nil {
		i := slices.IndexFunc(m.State().Runs, func(run *v1alpha1.AnalysisRun) bool { return background(run) && running(run) })
		if i < 0 || m.frozen || m.answer == "" {
			m.Sleep(time.Duration(intervals) * interval)
			m.rest()
			return
		}
		m.Sleep(interval)
		m.measure()
		m.rest()
		intervals--
	}
}

func (m *model) measure() {
	s := m.State()
	for _, run := range s.Runs {
		if !background(run) || !running(run) {
			continue
		}
		next, result := new(*run), v1alpha1.MetricResult{Name: "up", Phase: v1alpha1.AnalysisPhaseRunning}
		if len(run.Status.MetricResults) > 0 {
			result = run.Status.MetricResults[0]
		}
		kept := result.Measurements[max(len(result.Measurements)+1-keptMeasurements, 0):]
		result.Measurements = append(slices.Clip(kept), v1alpha1.Measurement{Phase: m.answer, StartedAt: stamp(s.Now), FinishedAt: stamp(s.Now)})
		switch m.answer {
		case v1alpha1.AnalysisPhaseSuccessful:
			result.Count, result.Successful, m.passed = result.Count+1, result.Successful+1, true
		case v1alpha1.AnalysisPhaseFailed:
			result.Count, result.Failed = result.Count+1, result.Failed+1
		default:
			result.Error++
		}
		if m.answer != v1alpha1.AnalysisPhaseError {
			m.watched(s.Now)
		}
		next.Status.MetricResults = []v1alpha1.MetricResult{result}
		m.Update(next)
	}
}

// judge ends a run or an Experiment that is under way, and returns its name if there was one.
func (m *model) judge(verdict v1alpha1.AnalysisPhase, backgroundToo bool) string {
	s := m.State()
	var open []func() client.Object
	for _, run := range s.Runs {
		if running(run) && (backgroundToo || !background(run)) {
			open = append(open, func() client.Object {
				m.note("verdict", string(verdict), "on the run of role", run.Labels[v1alpha1.LabelRolloutType])
				next := new(*run)
				if next.Status.Phase = verdict; verdict == v1alpha1.AnalysisPhaseSuccessful && background(run) {
					m.passed, m.paused = true, m.paused+m.unwatched // it has seen all that it wanted to
					m.watched(s.Now.Add(24 * time.Hour))
				} else if verdict == v1alpha1.AnalysisPhaseSuccessful {
					m.successes++
				}
				return next
			})
		}
	}
	for _, experiment := range s.Experiments {
		if experiment.Status.Phase == v1alpha1.AnalysisPhaseRunning && !experiment.Spec.Terminate {
			open = append(open, func() client.Object {
				m.note("verdict", string(verdict), "on the Experiment")
				next := new(*experiment)
				if next.Status.Phase = verdict; verdict == v1alpha1.AnalysisPhaseSuccessful {
					m.successes++
				}
				return next
			})
		}
	}
	if len(open) > 0 {
		if judged := pick(m, open...)(); m.Update(judged) {
			return judged.GetName()
		}
	}
	return ""
}
