package application

import (
	"strings"
	"testing"
)

func TestABadInlineManifestIsNamedByItsField(t *testing.T) {
	if _, err := inline([]string{"{"}, 1); err == nil || !strings.HasPrefix(err.Error(), "operation.sync.manifests[0]: ") {
		t.Errorf("got %v", err)
	}
}
