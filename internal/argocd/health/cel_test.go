package health

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestCELRules(t *testing.T) {
	const branches = `!has(obj.status) ? null : obj.status.?ready.orValue(0) >= 2 ? "Healthy" : {"status": "Degraded", "message": obj.status.why}`
	loops := strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(i, ", 9) + "true" + strings.Repeat(")", 9)
	for _, c := range []struct {
		rule, rest string
		want       Status
		message    string
	}{
		{branches, "", "", ""},
		{branches, "status: {ready: 2, conditions: [{type: Synced, status: 'False'}]}", Healthy, ""},
		{branches, "status: {why: no disk}", Degraded, "no disk"},
		{branches, "status: {}", Unknown, "the CEL rule for bitnami.com/SealedSecret: no such key: why"},
		{`obj.?status.state.orValue("") == "online" ? "Healthy" : obj.?status.problem.hasValue() ? "Degraded" : "Progressing"`, "", Progressing, ""},
		{`cel.bind(s, obj.kind.lowerAscii(), {"status": "Healthy", "message": s})`, "", Healthy, "sealedsecret"},
		{"\ufeff// a comment\r\n'Suspended'\r\n", "", Suspended, ""},
		{"'Healthy' +\n)", "", Unknown, "the CEL rule for bitnami.com/SealedSecret: line 2"},
		{"'Fine'", "", Unknown, `"Fine" is not a health status`},
		{"true", "", Unknown, "bool instead of"},
		{"{'status': 'Healthy', 'mesage': ''}", "", Unknown, "only the keys"},
		{"{'status': 7}", "", Unknown, "only strings"},
		{loops, "", Unknown, "the CEL rule for bitnami.com/SealedSecret: operation "},
	} {
		bounded.Run(t, func() {
			rules := NewRules(map[string]string{perKindCELKey + "bitnami.com_SealedSecret": c.rule}, "")
			got, _ := rules.Assess(object(t, "bitnami.com/v1alpha1 SealedSecret", c.rest))
			if Status(got.Status) != c.want || !strings.Contains(got.Message, c.message) {
				t.Errorf("%s on {%s}: got %v, want %q, %q", c.rule, c.rest, got, c.want, c.message)
			}
		})
	}
}

func TestCELComesBeforeLuaInTheSamePlace(t *testing.T) {
	const lua = `return {status = "Degraded"}`
	folder := t.TempDir()
	for file, text := range map[string]string{"a.io/_/health.lua": lua, "a.io/_/health.cel": "'Healthy'"} {
		file = filepath.Join(folder, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rules := NewRules(map[string]string{
		perKindKey + "a.io_Lua": lua, perKindKey + "a.io_Both": lua, combinedKey: `a.io/Both: {health.cel: "'Suspended'"}`,
	}, folder)
	for kind, want := range map[string]Status{"a.io/v1 Lua": Degraded, "a.io/v1 Both": Suspended, "a.io/v1 Other": Healthy} {
		if got, _ := rules.Assess(object(t, kind, "")); Status(got.Status) != want {
			t.Errorf("%s: got %v, want %s", kind, got, want)
		}
	}
}
