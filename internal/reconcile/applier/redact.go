package applier

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// redact keeps only the reason and the field names when the server rejects a Secret for its contents: its
// validation and decoding messages quote values, and callers put errors into statuses and logs.
func redact(key apply.Key, err error) error {
	var rejection *apierrors.StatusError
	if key.Group != "" || key.Kind != "Secret" || !errors.As(err, &rejection) {
		return err
	}
	status := rejection.Status()
	switch status.Code {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError:
	default:
		return err
	}
	var faults []string
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if cause.Field != "" {
				faults = append(faults, fmt.Sprintf("%s: %s", cause.Field, cause.Type))
			}
		}
	}
	if len(faults) == 0 {
		faults = []string{"check that data holds base64 and stringData strings"}
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: status.Status, Code: status.Code, Reason: status.Reason,
		Message: fmt.Sprintf("the server rejected %s with status %d (%s); its message is withheld, as it may quote the Secret",
			key, status.Code, strings.Join(faults, ", ")),
	}}
}
