package application

import (
	"slices"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
)

// withoutInherited returns c as the automated policy is to see it, and a condition that names what it leaves out.
// It must be called before c is written into the status.
func (f *refresh) withoutInherited(c report.Comparison) (report.Comparison, []v1alpha1.ApplicationCondition) {
	operation.Observe(f.app, f.now)
	comparison := *c.Comparison
	comparison.Items = slices.Clone(c.Items)
	c.Comparison = &comparison
	return c, operation.ExcuseInherited(f.app, comparison.Items)
}
