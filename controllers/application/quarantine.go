package application

import (
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
)

// markQuarantined withdraws the last verdict, which nothing keeps true any more.
func markQuarantined(app *v1alpha1.Application, message string) {
	app.Status.Sync.Status = v1alpha1.SyncUnknown
	report.Conditions(app, []v1alpha1.ApplicationCondition{{Type: v1alpha1.ConditionComparisonError, Message: message}}, time.Now(), operation.ConditionInherited)
}
