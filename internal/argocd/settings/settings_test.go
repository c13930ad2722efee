package settings

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestABadSettingIsRefusedByItsKey(t *testing.T) {
	for key, value := range map[string]string{
		"timeout.reconciliation": "180", "application.resourceTrackingMethod": "labels", "resource.exclusions": "kinds: [A]", "globalProjects": "[",
		"cluster.inClusterEnabled": "no", "application.sync.impersonation.enabled": "yes", "application.sync.impersonation.enforced": "off",
	} {
		if _, err := Parse(map[string]string{key: value}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestBooleansMayHaveCapitals(t *testing.T) {
	s, err := Parse(map[string]string{"cluster.inClusterEnabled": "False", "application.sync.impersonation.enabled": "True"})
	if err != nil || s.InCluster || !s.Impersonate || !s.RequireAccount {
		t.Errorf("settings %+v, error %v", s, err)
	}
}

func TestOffIsNoBoolean(t *testing.T) {
	s, err := Parse(map[string]string{"resource.compareoptions": "ignoreResourceStatusField: off"})
	if err != nil || s.Compare.IgnoreResourceStatusField != "none" {
		t.Errorf("settings %+v, error %v", s, err)
	}
}

func TestIgnoreRulesInBothForms(t *testing.T) {
	s, err := Parse(map[string]string{
		"resource.customizations":                                   "Service: {ignoreDifferences: 'jsonPointers: [/a]'}",
		"resource.customizations.ignoreDifferences.all":             "jsonPointers: [/b]",
		"resource.customizations.ignoreDifferences.apps_Deployment": "jsonPointers: [/c]",
	})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, rule := range s.IgnoreDifferences {
		got = append(got, fmt.Sprint(rule.Group, "/", rule.Kind, rule.JSONPointers))
	}
	if want := "[*/*[/b] /Service[/a] apps/Deployment[/c]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestExcluded(t *testing.T) {
	s, err := Parse(map[string]string{
		"resource.exclusions": "[{apiGroups: ['*.example.com']}]", "resource.inclusions": "[{kinds: [Pod, Thing], clusters: ['https://edge*']}]",
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"Secret https://main": false, "Thing.a.example.com https://edge": true, "Secret https://edge": true, "Pod https://edge": false, "Event https://main": true,
	} {
		kind, server, _ := strings.Cut(text, " ")
		if got := s.Excluded(schema.ParseGroupKind(kind), server); got != want {
			t.Errorf("%s: excluded %t", text, got)
		}
	}
}

func TestAMalformedExclusionIsRefused(t *testing.T) {
	_, err := Parse(map[string]string{"resource.exclusions": "[{kinds: ['{Secret']}]"})
	if err == nil || !strings.Contains(err.Error(), "resource.exclusions: malformed pattern") {
		t.Errorf("got %v", err)
	}
}
