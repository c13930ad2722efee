package settings

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

var prod = Cluster{Name: "prod", Server: "https://prod.example"}

// load reads the project "team", which inherits from a global one if there are two specs.
func load(specs ...string) (*Project, error) {
	return LoadProject("team", []GlobalProject{{ProjectName: "global"}}[:len(specs)-1], func(name string) (*v1alpha1.AppProject, error) {
		p, spec := &v1alpha1.AppProject{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd"}}, specs[0]
		if name == "global" {
			spec = specs[1]
		}
		return p, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &p.Spec)
	})
}

func must(t rapid.TB, specs ...string) *Project {
	t.Helper()
	p, err := load(specs...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func web(namespace string) *v1alpha1.Application {
	return &v1alpha1.Application{
		ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "web"},
		Spec:       v1alpha1.ApplicationSpec{Destination: v1alpha1.ApplicationDestination{Namespace: namespace}},
	}
}

func TestRepositories(t *testing.T) {
	for _, c := range []struct {
		patterns, url string
		want          bool
	}{
		{"", "https://git.example/a", false},
		{"'*'", "https://git.example/a/b", true},
		{"'https://git.example/a'", "https://GIT.example/a.git", true},
		{"'https://git.example/*'", "https://git.example/a/b", false},
		{"'https://git.example/a/**'", "https://git.example/a/b/c", true},
		{"'https://git.example/a/**'", "https://git.example/a/../b", false},
		{"'https://git.example/a/**'", "https://git.example/a/%2E%2E/b", false},
		{"'*', '!https://git.example/b'", "https://git.example/b.git", false},
		{"'*', '!https://git.example/b'", "https://user@git.example/b", false},
		{"'*', '!https://git.example/b'", "https://git.example/a", true},
		{"'git@git.example:a/*'", "ssh://git@git.example/a/b", true},
		{"", "https://git.example/scoped.git", true},
		{"", "https://git.example/theirs", false},
	} {
		p := must(t, "sourceRepos: ["+c.patterns+"]")
		for project, url := range map[string]string{"team": "https://git.example/scoped", "other": "https://git.example/theirs"} {
			p.Adopt([]*corev1.Secret{{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelSecretType: "repository"}},
				Data:       map[string][]byte{"project": []byte(project), "url": []byte(url)},
			}})
		}
		if got := p.PermitsRepository(c.url); got != c.want {
			t.Errorf("[%s] permits %s: %t", c.patterns, c.url, got)
		}
	}
}

func TestDestinations(t *testing.T) {
	for _, c := range []struct {
		spec, clusterOf string
		want            bool
	}{
		{"", "", false},
		{"destinations: [{server: '*', namespace: '*'}]", "", true},
		{"destinations: [{name: prod, namespace: 'sh*'}]", "", true},
		{"destinations: [{name: test, namespace: '*'}]", "", false},
		{"destinations: [{server: '*', namespace: other}]", "", false},
		{"destinations: [{server: '*', namespace: '!kube-*'}]", "", true},
		{"destinations: [{server: '*', namespace: '*'}, {server: '*', namespace: '!shop'}]", "", false},
		{"destinations: [{server: '*', namespace: '*'}, {server: '!https://prod*', namespace: '*'}]", "", false},
		{"destinations: [{server: '*', namespace: '*'}], permitOnlyProjectScopedClusters: true", "other", false},
		{"permitOnlyProjectScopedClusters: true", "team", true},
	} {
		cluster := prod
		cluster.Project = c.clusterOf
		if err := must(t, c.spec).Admit(web("shop"), cluster); (err == nil) != c.want {
			t.Errorf("%s, on a cluster of %q: %v", c.spec, c.clusterOf, err)
		}
	}
}

const shop = "destinations: [{server: '*', namespace: shop}], "

func TestObjects(t *testing.T) {
	secret, role := apply.Key{Kind: "Secret", Namespace: "shop", Name: "a"}, apply.Key{Group: "rbac", Kind: "ClusterRole", Name: "a"}
	for _, c := range []struct {
		spec string
		key  apply.Key
		want bool
	}{
		{"", secret, true},
		{"", apply.Key{Kind: "Secret", Namespace: "other"}, false},
		{"namespaceResourceWhitelist: []", secret, false},
		{"namespaceResourceWhitelist: [{group: '', kind: 'S*'}]", secret, true},
		{"namespaceResourceBlacklist: [{group: '*', kind: Secret}]", secret, false},
		{"", role, false},
		{"clusterResourceWhitelist: [{group: rbac, kind: '*'}]", role, true},
		{"clusterResourceWhitelist: [{group: rbac, kind: '*', name: b}]", role, false},
		{"clusterResourceWhitelist: [{group: '*', kind: '*'}], clusterResourceBlacklist: [{group: rbac, kind: ClusterRole}]", role, false},
	} {
		for _, p := range []*Project{must(t, shop+c.spec), must(t, shop+c.spec, "")} {
			if err := p.Permit(c.key, prod); (err == nil) != c.want {
				t.Errorf("%s, %s: %v", c.spec, c.key, err)
			}
		}
	}
}

func TestAVetoStandsWhateverElseIsListed(t *testing.T) {
	patterns := rapid.SampledFrom([]string{"*", "shop", "s*", "other", "!other", "!o*"})
	rapid.Check(t, func(t *rapid.T) {
		var rules []string
		for _, pattern := range rapid.Permutation(append(rapid.SliceOfN(patterns, 0, 4).Draw(t, "others"), "!sh*")).Draw(t, "order") {
			rules = append(rules, fmt.Sprintf("{server: '*', namespace: %q}", pattern))
		}
		split := rapid.IntRange(0, len(rules)).Draw(t, "inherited")
		p := must(t, "destinations: ["+strings.Join(rules[split:], ", ")+"]", "destinations: ["+strings.Join(rules[:split], ", ")+"]")
		if p.Admit(web("shop"), prod) == nil || p.Permit(apply.Key{Kind: "Secret", Namespace: "shop"}, prod) == nil {
			t.Fatal("shop is permitted")
		}
	})
}

func TestWhatCannotBeEnforcedIsRefused(t *testing.T) {
	for spec, want := range map[string]string{
		"namespaceResourceBlacklist: [{group: '', kind: '[Secret'}]":                                 "malformed pattern",
		"sourceRepos: ['!https://example.com/[Z-a]*']":                                               "malformed pattern",
		"destinations: [{server: '*', namespace: '!}kube-{*'}]":                                      "malformed pattern",
		"destinationServiceAccounts: [{server: '*', namespace: '{shop', defaultServiceAccount: a}]":  "malformed pattern",
		"signatureKeys: [{keyID: A}]":                                                                "signatureKeys",
		"syncWindows: [{kind: deny, schedule: daily, duration: 1h, applications: [web]}]":            "schedule",
		"syncWindows: [{kind: Deny, schedule: '* * * * *', duration: 1h, applications: [web]}]":      "neither allow nor deny",
		"syncWindows: [{kind: deny, schedule: '* * * * *', duration: 1 hour, applications: ['w*']}]": "duration",
	} {
		p, err := load(spec)
		if err == nil {
			if err = p.AdmitSources(nil); err == nil {
				_, err = p.Windows(web("shop"), prod)
			}
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

func TestServiceAccount(t *testing.T) {
	p := must(t, "destinationServiceAccounts: [{server: '*', namespace: shop, defaultServiceAccount: a}, {server: '*', namespace: 's*', defaultServiceAccount: 'ops:b'}]")
	for namespace, want := range map[string]string{"shop": "system:serviceaccount:shop:a", "store": "system:serviceaccount:ops:b", "other": ""} {
		if got, err := p.ServiceAccount(web(namespace), prod); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %q, %v", namespace, got, err)
		}
	}
}

var midnight = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

func hours(kind string, from, length int, more string) string {
	if !strings.Contains(more, "applications") {
		more = "applications: [web], " + more
	}
	return fmt.Sprintf("{kind: %s, schedule: '0 %d * * *', duration: %dh, %s}, ", kind, from, length, more)
}

func windows(t rapid.TB, list string) Windows {
	t.Helper()
	ws, err := must(t, "syncWindows: ["+list+"]").Windows(web("shop"), prod)
	if err != nil {
		t.Fatal(err)
	}
	return ws
}

func TestWindowsAtNoon(t *testing.T) {
	for name, c := range map[string]struct {
		windows string
		// The verdicts are for an automated sync, a manual one, and an automated one that began at 9.
		want string
	}{
		"none":                       {"", "true true true"},
		"denied":                     {hours("deny", 11, 2, ""), "false false false"},
		"denied from this moment":    {hours("deny", 12, 1, ""), "false false false"},
		"denied until this moment":   {hours("deny", 11, 1, ""), "true true true"},
		"denied since yesterday":     {hours("deny", 20, 17, ""), "false false false"},
		"denied at noon in Tokyo":    {hours("deny", 12, 1, "timeZone: Asia/Tokyo"), "true true true"},
		"denied but by hand":         {hours("deny", 11, 2, "manualSync: true"), "false true false"},
		"one of two lets hands pass": {hours("deny", 11, 2, "manualSync: true") + hours("deny", 11, 2, ""), "false false false"},
		"overrun":                    {hours("deny", 11, 2, "syncOverrun: true"), "false false true"},
		"no overrun from within":     {hours("deny", 8, 5, "syncOverrun: true"), "false false false"},
		"outside the allowed":        {hours("allow", 8, 2, ""), "false false false"},
		"overrun of the allowed":     {hours("allow", 8, 2, "syncOverrun: true"), "false false true"},
		"within one allowed":         {hours("allow", 8, 2, "") + hours("allow", 11, 2, ""), "true true true"},
		"deny beats allow":           {hours("allow", 11, 2, "") + hours("deny", 11, 2, ""), "false false false"},
		"for others":                 {hours("deny", 11, 2, "applications: [db]"), "true true true"},
		"any selector":               {hours("deny", 11, 2, "applications: [db], clusters: [prod]"), "false false false"},
		"all selectors":              {hours("deny", 11, 2, "applications: [db], namespaces: [shop], andOperator: true"), "true true true"},
	} {
		ws, noon := windows(t, c.windows), midnight.Add(12*time.Hour)
		if got := fmt.Sprint(ws.Allow(noon, false, time.Time{}), ws.Allow(noon, true, time.Time{}), ws.Allow(noon, false, midnight.Add(9*time.Hour))); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestNoVerdictChangesBeforeNextChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return fmt.Sprintf("{kind: %s, schedule: '%d */%d * * *', duration: %dm, applications: [web]}", rapid.SampledFrom([]string{"allow", "deny"}).Draw(t, "kind"),
				rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(1, 3).Draw(t, "hours"), rapid.IntRange(1, 200).Draw(t, "length"))
		}), 1, 3).Draw(t, "windows")
		ws, now := windows(t, strings.Join(list, ", ")), midnight.Add(time.Duration(rapid.IntRange(0, 86400).Draw(t, "second"))*time.Second)
		for wait, later := ws.NextChange(now), time.Duration(0); later < wait; later += 30 * time.Second {
			if ws.Allow(now.Add(later), false, time.Time{}) != ws.Allow(now, false, time.Time{}) {
				t.Fatalf("the verdict changes after %s, and the wait is %s", later, wait)
			}
		}
	})
}
