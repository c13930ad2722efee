package app

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// progress prints a line whenever something's state differs from the last that it printed.
type progress struct {
	out   io.Writer
	shown map[string]string
	err   error
}

func newProgress(out io.Writer) *progress { return &progress{out: out, shown: map[string]string{}} }

func (p *progress) show(subject, state string) {
	if p.shown[subject] != state && p.err == nil {
		p.shown[subject] = state
		_, p.err = fmt.Fprintf(p.out, "%s  %s  %s\n", time.Now().Format(time.TimeOnly), kube.OneLine(subject), kube.OneLine(state))
	}
}

func (p *progress) operation(state *v1alpha1.OperationState) error {
	if state == nil {
		return nil
	}
	for _, step := range cmp.Or(state.SyncResult, &v1alpha1.SyncOperationResult{}).Resources {
		subject, outcome := objectName(step.Kind, step.Namespace, step.Name), cmp.Or(string(step.Status), string(step.HookPhase))
		if step.HookType != "" {
			subject, outcome = fmt.Sprintf("%s hook %s", step.SyncPhase, subject), string(step.HookPhase)
		}
		p.show(subject, withMessage(outcome, step.Message))
	}
	p.show("Operation", withMessage(state.Phase, state.Message))
	return p.err
}

// status leaves out the objects that have been well all along.
func (p *progress) status(app *v1alpha1.Application) error {
	for _, r := range app.Status.Resources {
		subject := "Health of " + objectName(r.Kind, r.Namespace, r.Name)
		if r.Health != nil && !r.Hook && (r.Health.Status != v1alpha1.HealthHealthy || p.shown[subject] != "") {
			p.show(subject, withMessage(r.Health.Status, r.Health.Message))
		}
	}
	for _, condition := range app.Status.Conditions {
		p.show(condition.Message, "("+string(condition.Type)+")")
	}
	p.show("Application", syncOf(app)+", "+healthOf(app))
	return p.err
}
