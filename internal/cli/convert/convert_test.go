package convert

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/internal/manifest"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func run(input string, args ...string) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	cmd := Command()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetIn(strings.NewReader(input))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	cmd.SetArgs(append(args, "-f", "-"))
	err = cmd.Execute()
	return out.String(), notes.String(), err
}

const shop = `
apiVersion: v1
kind: Template
metadata: {name: shop}
labels: {app: "${NAME}"}
parameters:
- {name: NAME, required: true}
- {name: REPLICAS, value: "2"}
- {name: GREETING}
objects:
- {apiVersion: v1, kind: Route, metadata: {name: "${NAME}"}}
- {apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {name: "${NAME}"}}
- {apiVersion: v1, kind: ImageStream, metadata: {name: "${NAME}", namespace: fixed}}
- apiVersion: v1
  kind: DeploymentConfig
  metadata: {name: "${NAME}", annotations: {flotilla.dev/deploy: old, "${NAME}/note": "${GREETING} ${HOME} ${REPLICAS}"}}
  spec: {replicas: "${{REPLICAS}}", triggers: [{imageChangeParams: {lastTriggeredImage: old}}]}
  status: {latestVersion: 7}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Service, metadata: {name: db, uid: x}, spec: {clusterIP: 10.0.0.1}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}, data: {ca.crt: old}}
- {apiVersion: v1, kind: Pod, metadata: {name: db-1, ownerReferences: [{kind: ReplicationController, name: db, controller: true}]}}
`

func TestConvert(t *testing.T) {
	params := filepath.Join(t.TempDir(), "params")
	if err := os.WriteFile(params, []byte("\ufeff# comment\r\nNAME=lost\r\n\r\nGREETING='say \"${NAME}\"'\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want, _ := manifest.Parse([]byte(`[{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: web, labels: {app: web}}},
	 {apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, spec: {replicas: 2, triggers: [{imageChangeParams: {}}]},
	  metadata: {name: web, labels: {app: web}, annotations: {web/note: 'say "${NAME}" ${HOME} 2'}}},
	 {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {}}]`))
	for _, input := range []string{shop, "\ufeff---\r\n" + strings.ReplaceAll(shop, "\n", "\r\n")} {
		stdout, stderr, err := run(input, "--param-file", params, "-p", "NAME=web")
		got, _ := manifest.Parse([]byte(stdout))
		if diff := cmp.Diff(want, got); err != nil || len(got) != 3 || diff != "" {
			t.Errorf("error %v; %s", err, diff)
		}
		for _, note := range []string{"left out Route web", "left out BuildConfig web", "check ImageStream web", "skipped Pod db-1"} {
			if !strings.Contains(stderr, note) {
				t.Errorf("%q is not in:\n%s", note, stderr)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	const head = "apiVersion: template.openshift.io/v1\nkind: Template\n"
	large := head + "parameters: [{name: A, value: " + strings.Repeat("x", 1<<20) + "}]\nobjects: [{a: '" + strings.Repeat("${A}", 100) + "'}]"
	for _, test := range []struct{ input, args, want string }{
		{shop, "", "need a value (-p NAME=VALUE): NAME"},
		{shop, "-p NAME=a -p NAM=b", `no Template has a parameter "NAM"`},
		{shop, "-p NAME=a --strict", "2 of the objects"},
		{"# nothing", "", "no object"},
		{head + "objects: [{kind: Secret}]", "", "objects[0]: the Secret has no apiVersion"},
		{head + "parameters: [{name: A, generate: expression, from: '[a-z]{999}'}]", "", "parameter A"},
		{head + "parameters: [{name: A, generate: expression, from: '[z-a]{9}'}]", "", "parameter A"},
		{large, "", "more than 64 MiB"},
	} {
		if stdout, _, err := run(test.input, strings.Fields(test.args)...); err == nil || !strings.Contains(err.Error(), test.want) || stdout != "" {
			t.Errorf("want %q: got error %v and %d bytes", test.want, err, len(stdout))
		}
	}
}

func TestGeneratedValuesMatchTheirExpression(t *testing.T) {
	parts := [][2]string{{"user", "user"}, {"[a-zA-Z0-9]{8}", "[a-zA-Z0-9]{8}"}, {`[\w]{3}`, `\w{3}`}, {`[\d]{255}`, `\d{255}`}, {`[\a]{2}`, "[[:alnum:]]{2}"}, {`[\A]{1}`, "[[:punct:]]"}}
	rapid.Check(t, func(t *rapid.T) {
		var from, pattern string
		for _, part := range rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5).Draw(t, "parts") {
			from, pattern = from+part[0], pattern+part[1]
		}
		if value, err := generate(parameter{Generate: "expression", From: from}); err != nil || !regexp.MustCompile("^"+pattern+"$").MatchString(value) {
			t.Fatalf("%s gave %q, error %v", from, value, err)
		}
	})
}

func TestValuesOfAParamFile(t *testing.T) {
	for text, want := range map[string]string{
		`web  # checked`: "web", `a#b`: "a#b", `"a # b"`: "a # b", `'a b' # it's "c"`: "a b", `"say "hi""`: `say "hi"`, `""`: "", `"`: `"`,
	} {
		if got := unquote(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEndlessInputIsRefusedWithinBounds(t *testing.T) {
	bounded.Run(t, func() {
		if _, err := read("-", bounded.Endless("# more\n")); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
			t.Errorf("got %v", err)
		}
	})
}
